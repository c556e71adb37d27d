name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      # Ubuntu's Chromium is a snap, so SwiftShader comes from the image's Chrome.
      - name: Find SwiftShader
        run: |
          manifest=/opt/google/chrome/vk_swiftshader_icd.json
          ls "$manifest"
          echo "SWIFTSHADER_MANIFEST=$manifest" >>"$GITHUB_ENV"
      - run: .ci/run

  platforms:
    runs-on: ubuntu-24.04
    container:
      image: debian:12
      options: --security-opt seccomp=unconfined # ThreadSanitizer needs `setarch -R`.
    strategy:
      fail-fast: false
      matrix:
        part: [newest, aarch64, windows, threads]
    steps:
      - run: apt-get update && apt-get install -y bzip2 ca-certificates git
      - uses: actions/checkout@v5
      - if: matrix.part != 'aarch64'
        uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: scripts/setup --dev
      - run: scripts/platforms ${{ matrix.part }}
