import pickle
import shutil
from dataclasses import replace

from analysis import Run
from sim.running.provenance import fingerprint
from sim.running.scenario import open_document, validate
from sim.studies.jobs import Job, Luggage, execute
from tests.running import record
from tests.sim.studies.studying import write_study


def packed(study, overrides):
    document, luggage = open_document(study, overrides), Luggage()
    del document.data["sweep"]
    scenario = validate(document)
    return Job(0, fingerprint(scenario, ""), *luggage.pack(scenario)), luggage, scenario


def test_a_job_needs_none_of_the_users_disk(tmp_path):
    home = tmp_path / "home"
    (home / "held-out").mkdir(parents=True)
    study = write_study(home, {})
    (home / "held-out/rows.csv").write_text("site,x,y\n0,1,5\n1,1,6\n2,1,7")  # the same name as the training file
    job, luggage, scenario = packed(study, {"data.test": home / "held-out/rows.csv", "sensors.learner.log": ""})
    expected = record(scenario.written()).summary["sensors.test_mse"]
    shutil.rmtree(home)
    outcome = execute(*pickle.loads(pickle.dumps((job, luggage))))
    assert Run(outcome.files).values["sensors.test_mse"] == expected


def test_a_job_is_not_run_under_another_scenarios_fingerprint(tmp_path):
    job, luggage, _ = packed(write_study(tmp_path, {}), {})
    outcome = execute(replace(job, fingerprint="of the file before it was edited"), luggage)
    assert outcome.status == "failed" and "changed" in outcome.message
