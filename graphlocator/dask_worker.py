"""The entry point of a Dask worker. In a wheel, `service` is not importable until this runs."""

import sys

from graphlocator import APP_ROOT


def attempt_encoded(trial: bytes) -> bytes:
    if sys.path[0] != str(APP_ROOT):
        sys.path.insert(0, str(APP_ROOT))
    import msgspec

    from service.evaluation.trials import Trial, run_trial

    return msgspec.json.encode(run_trial(msgspec.json.decode(trial, type=Trial)))
