"""`max_rules` in a run."""

import pytest

from tests.coalitions import coalition
from tests.running import record


@pytest.mark.parametrize(("most", "labels"), [(1, 2), (3, 4)])
def test_no_policy_has_more_rules_than_allowed(most, labels):
    run = record(coalition(policy={"max_rules": most}))
    requests = run.tables["coalition.requests"]
    assert run.tables["coalition.retrains"]["rules"].max() == most
    assert requests["answer"][requests["version"] == 3].nunique() == labels


def test_an_executable_is_not_needed_and_the_user_is_told(caplog):
    run = record(coalition(policy={"max_rules": 3, "backend": {"kind": "executable", "program": "absent"}}))
    assert run.summary["coalition.retrains"] == 3
    assert "the backend is not used" in caplog.text
