import gzip
import json
from collections import Counter

import pytest

from core.evidence.run_files import read_run
from core.recording.format import is_recording
from service.inputs.files import decode_text
from tests.runs.shop import FAILING, recording_of
from tests.support import SHOP
from tests.support.fuzzing import SAMPLES, fuzz, fuzz_content


@pytest.mark.parametrize("project", SAMPLES)
def test_a_spoilt_run_is_refused_in_a_sentence_or_can_be_used(project, workspace):
    outcomes = Counter(it for _, it in fuzz(workspace, project, rounds=25, seed=0))
    assert outcomes.keys() == {"read", "refused"}


def test_spoilt_values_are_refused_in_a_sentence_or_can_be_opened(workspace):
    rdfs = workspace.repositories.open(str(SHOP))[1]
    outcomes = fuzz_content(recording_of(FAILING), "shop", rdfs, rounds=150, seed=0)
    assert set(outcomes) == {"read", "refused"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_recording_that_was_edited_and_saved_again(workspace, encoding):
    folder, (file,) = SAMPLES["courier"]
    rdfs = workspace.repositories.open(str(folder))[1]
    edited = json.dumps(json.loads(gzip.decompress(file.read_bytes())), indent=2, sort_keys=True)
    given, saved = (
        read_run(it, "run", rdfs, decode_text, lambda _: 0.5, is_passing=False)
        for it in (file.read_bytes(), edited.encode(encoding))
    )
    assert (saved.calls, saved.ran) == (given.calls, given.ran)


def test_a_recording_whose_values_were_saved_first():
    fields = json.loads(gzip.decompress(recording_of(FAILING)))
    assert is_recording(json.dumps(dict(reversed(fields.items()))).encode())
