name: wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheels:
    runs-on: ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, windows-2025, macos-15, macos-15-intel]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"

      # Headers, a loader and a driver. Linux gets them in its container: see pyproject.toml.
      # Elsewhere the driver is the SwiftShader in the image's Chrome.
      - if: runner.os == 'macOS'
        uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: vulkan
          create-args: -c conda-forge libvulkan-headers libvulkan-loader
          micromamba-root-path: ${{ runner.temp }}/micromamba
          init-shell: none
      - name: Vulkan for macOS
        if: runner.os == 'macOS'
        run: |
          manifest=$(find "/Applications/Google Chrome.app" -name vk_swiftshader_icd.json -print -quit)
          ls "$manifest"
          echo "VK_DRIVER_FILES=$manifest" >>"$GITHUB_ENV"
          echo "VULKAN_SDK=$RUNNER_TEMP/micromamba/envs/vulkan" >>"$GITHUB_ENV"
      - name: Vulkan for Windows
        if: runner.os == 'Windows'
        shell: pwsh
        # The loader ignores VK_DRIVER_FILES in an administrator's process, but reads the registry.
        run: |
          vcpkg install vulkan-loader:x64-windows
          if ($LASTEXITCODE) { exit $LASTEXITCODE }
          "VULKAN_SDK=$env:VCPKG_INSTALLATION_ROOT\installed\x64-windows" >> $env:GITHUB_ENV
          $manifests = @(Get-Item "$env:ProgramFiles\Google\Chrome\Application\*\vk_swiftshader_icd.json")
          reg add HKLM\SOFTWARE\Khronos\Vulkan\Drivers /v $manifests[0].FullName /t REG_DWORD /d 0 /f

      - run: python -m pip install cibuildwheel==4.4.0
      - run: python -m cibuildwheel --output-dir dist
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.os }}
          path: dist/*.whl

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - run: pipx run build --sdist
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist/*.tar.gz

  # A platform whose job failed is left out of the release, and its users build the sdist.
  release:
    if: ${{ !cancelled() && github.ref_type == 'tag' && needs.sdist.result == 'success' }}
    needs: [wheels, sdist]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - name: Check that the tag names the version
        run: test -f "dist/pyvk8bit-${GITHUB_REF_NAME#v}.tar.gz"
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
