"""A plugin for `make test-onnx`, which counts the test functions as well as their cases."""

from collections import Counter


def pytest_terminal_summary(terminalreporter):
    def by_function(*outcomes):
        reports = [each for outcome in outcomes for each in terminalreporter.stats.get(outcome, ())]
        return Counter(each.nodeid.partition("[")[0].rpartition("::")[2] for each in reports)

    passed, failed = by_function("passed"), by_function("failed", "error")
    every = passed + failed
    for name, count in failed.items():
        terminalreporter.write_line(f"{name}: {count} of {every[name]} cases fail")
    terminalreporter.write_line(
        f"{len(every) - len(failed)} of {len(every)} functions pass, "
        f"and {passed.total()} of {every.total()} cases"
    )
