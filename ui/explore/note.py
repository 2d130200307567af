"""The root-cause note, to read and to copy."""

from service.exports import Format, export, notice
from ui.dialogs import dialog
from ui.explore.tab import Tab
from ui.panels import panel


@dialog("The root-cause note", width="large")
def show(tab: Tab) -> None:
    explorer = tab.explorer
    panel("note", note=export(explorer, Format.NOTE), caution=notice(explorer, Format.NOTE))
