from harness import ROOT, TESTS, run


def test_helpers_start_at_the_first_large_copy_and_do_not_race(tmp_path):
    sources = TESTS / "support" / "native" / "copier.cpp", ROOT / "csrc" / "copier.cpp"
    flags = "-std=c++17", "-O1", "-fsanitize=thread", f"-I{ROOT / 'csrc'}"
    run("c++", *flags, *sources, "-o", tmp_path / "copier")
    done = run(tmp_path / "copier")
    assert (done.stdout.split(), done.stderr) == (["0", "3"], "")
