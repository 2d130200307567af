"""Keeps Streamlit from sending the browser an element without the block that holds it."""

from streamlit.runtime.forward_msg_queue import ForwardMsgQueue

_clear = ForwardMsgQueue.clear


def keep_unsent_fragment_output() -> None:
    """Makes a fragment's rerun drop nothing that is waiting to be sent.

    Streamlit drops the unsent messages that bear the fragment's id. The content of a dialog or of
    a nested fragment bears another id, and a reference to a cached element bears none. These then
    arrive without their blocks, and the page goes blank. Streamlit has no option against that.
    """

    def clear(
        self: ForwardMsgQueue,
        retain_lifecycle_msgs: bool = False,
        fragment_ids_this_run: list[str] | None = None,
    ) -> None:
        # None stands for a run of the whole page, which rightly drops all output.
        _clear(self, retain_lifecycle_msgs, None if fragment_ids_this_run is None else [])

    ForwardMsgQueue.clear = clear  # type: ignore[method-assign]
