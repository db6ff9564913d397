"""The check on the order of folders notices each way to break it."""
import pytest

from lint_folders import faults


@pytest.mark.parametrize("includes, fault", [
    ({"view/a.h": "profile/b.h", "profile/b.h": ""}, None),
    ({"profile/b.h": "view/a.h", "view/a.h": ""}, "from a later folder"),
    ({"view/a.h": "view/names/b.h", "view/names/b.h": "view/a.h"}, "a circle of folders"),
    ({"extras/a.h": "view/b.h", "view/b.h": ""}, "no known folder"),
])
def test_includes_run_one_way(tmp_path, includes, fault):
    for name, header in includes.items():
        path = tmp_path / "libsampler" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f'#include "{header}"\n' if header else "")
    assert [fault in found for found in faults(tmp_path)] == ([True] if fault else [])
