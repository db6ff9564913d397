"""A pytest plug-in that shows each failure as it happens, since an emulated run is long."""


def pytest_runtest_logreport(report):
    if report.failed:
        print(f"\n{report.nodeid}\n{report.longreprtext}", flush=True)
