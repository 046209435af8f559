"""The one table from which the menus, the shortcuts and the toolbar's buttons are made."""

from dataclasses import dataclass

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from shapesearch_gui.gui.theme import icon


@dataclass(frozen=True)
class ActionSpec:
    """One command of the menus: its key, text, icon and shortcuts."""

    key: str
    text: str
    glyph: str = ""
    keys: str = ""  # shortcuts, with "; " between them. Ctrl is Command on macOS.
    needs: str = ""  # what must be so for it to be enabled: see `Commands.update`
    switch: bool = False  # It is ticked while the setting with its key is on.


LINE = None
MENUS: dict[str, list[ActionSpec | None]] = {
    "&File": [
        ActionSpec("add_folder", "&Add folder…", "folder-plus", "Ctrl+Shift+O"),
        ActionSpec("open_model", "&Search with a file…", "file-search", "Ctrl+O"),
        ActionSpec("try_samples", "&Try the samples", "cube"),
        ActionSpec("rescan", "&Look for changes", "arrow-clockwise", "F5; Ctrl+R", "folders"),
        LINE,
        ActionSpec("export_hits", "Export &hits as CSV…", "export", "Ctrl+E", "hits"),
        ActionSpec("export_embeddings", "Export &embeddings…", needs="models"),
        ActionSpec("export_marks", "Export tags and &marks…", needs="folders"),
        ActionSpec("import_marks", "&Import tags and marks…"),
        LINE,
        ActionSpec("train", "T&rain…", "graduation-cap"),
        ActionSpec("weights", "&Weights…"),
        ActionSpec("libraries", "Li&braries", "books"),
        LINE,
        ActionSpec("quit", "&Quit", keys="Ctrl+Q"),
    ],
    "&Edit": [
        ActionSpec("undo", "&Undo", "arrow-counter-clockwise", "Ctrl+Z", "undo"),
        ActionSpec("redo", "&Redo", "arrow-clockwise", "Ctrl+Shift+Z; Ctrl+Y", "redo"),
        LINE,
        ActionSpec("focus_search", "Search by &words", "text-aa", "Ctrl+F"),
        ActionSpec("paste", "Search with the &clipboard", "clipboard", "Ctrl+V"),
        ActionSpec("filter_size", "Filter by &size…", "ruler", "Ctrl+Shift+F"),
        ActionSpec(
            "save_search", "Sa&ve this search…", "bookmark-simple", "Ctrl+Shift+S", "models"
        ),
        LINE,
        ActionSpec("preferences", "&Preferences…", "gear", "Ctrl+,"),
    ],
    "&Model": [
        ActionSpec("find_similar", "Find &similar", "magnifying-glass", "Ctrl+Return", "entry"),
        ActionSpec("more_like", "Mor&e like this", "thumbs-up", "Ctrl+L", "hit"),
        ActionSpec("less_like", "&Less like this", "thumbs-down", "Ctrl+Shift+L", "hit"),
        ActionSpec("open_stack", "Open the stac&k", "stack", needs="entry"),
        ActionSpec("compare", "Co&mpare with the query", "intersect", "Ctrl+K", "pair"),
        LINE,
        ActionSpec("open_file", "&Open", "arrow-square-out", "Ctrl+Shift+Return", "entry"),
        ActionSpec("open_with", "Open &with", needs="entry"),
        ActionSpec("reveal", "Show in &folder", "folder-open", "Ctrl+Shift+R", "entry"),
        ActionSpec("copy_path", "&Copy path", "link-simple", "Ctrl+C", "entry"),
        LINE,
        ActionSpec("favourite", "Fa&vourite", "star", "Ctrl+D", "entry"),
        ActionSpec("add_tag", "Add a &tag", "tag", "Ctrl+T", "entry"),
        LINE,
        ActionSpec("remove", "&Remove from library", "trash", "Del; Ctrl+Backspace", "entry"),
    ],
    "&View": [
        ActionSpec("back", "&Back", "caret-left", "Alt+Left; Ctrl+[", "back"),
        ActionSpec("forward", "&Forward", "caret-right", "Alt+Right; Ctrl+]", "forward"),
        ActionSpec("contains", "Contains the &query", "puzzle-piece", "Ctrl+Shift+P", "whole"),
        ActionSpec("end_search", "&End the search", "x", needs="query"),
        LINE,
        ActionSpec("all_models", "&All models", "squares-four", "Ctrl+1"),
        ActionSpec("duplicates", "&Duplicates", "copy", "Ctrl+2"),
        ActionSpec("problems", "&Problems", "warning", "Ctrl+3"),
        LINE,
        ActionSpec("spheres", "Sp&heres", "circles-three", "Ctrl+4", "viewer"),
        ActionSpec("groups", "View &groups", "stack", "Ctrl+5", "viewer"),
        # macOS keeps F11 for itself.
        ActionSpec("enlarge", "E&nlarge the viewer", "arrows-out-simple", "F11; Ctrl+6", "viewer"),
        LINE,
        ActionSpec("table", "Show as a table", keys="Ctrl+Shift+B", switch=True),
        ActionSpec("fold_copies", "Fold copies", switch=True),
        ActionSpec("fold_sizes", "Fold a family's sizes", keys="Ctrl+G", switch=True),
        ActionSpec(
            "true_size", "True si&ze", "arrows-out-line-vertical", "Ctrl+Shift+G", switch=True
        ),
        ActionSpec("descending", "&Reverse the order", "arrow-up"),
        ActionSpec("larger", "&Larger thumbnails", "magnifying-glass-plus", "Ctrl++; Ctrl+="),
        ActionSpec("smaller", "&Smaller thumbnails", "magnifying-glass-minus", "Ctrl+-"),
        ActionSpec("clay", "Show as cla&y", keys="Ctrl+Shift+C", switch=True),
        ActionSpec("home", "Reset the &camera", "video-camera", "Ctrl+0"),
        LINE,
        ActionSpec("paint", "Pa&int a region", "paint-brush", "Ctrl+B", "viewer"),
        ActionSpec("measure", "&Measure", "ruler", "Ctrl+Shift+M", "viewer"),
        ActionSpec("section", "Secti&on", "square-half", "Ctrl+Shift+X", "viewer"),
        ActionSpec("true_scale", "&True relative scale", "scales", "Ctrl+Shift+T", "viewer"),
        LINE,
        ActionSpec("stop", "Cancel the &job", keys="Ctrl+.", needs="job"),
    ],
    "&Help": [
        ActionSpec("shortcuts", "&Keyboard and mouse", "keyboard", "F1"),
        ActionSpec("about", "&About ShapeSearch", "info"),
    ],
}
SPECS = {spec.key: spec for specs in MENUS.values() for spec in specs if spec}
_ROLES = {
    "quit": QAction.MenuRole.QuitRole,
    "about": QAction.MenuRole.AboutRole,
    "preferences": QAction.MenuRole.PreferencesRole,
}


def make_actions(window: QWidget) -> dict[str, QAction]:
    """Make a `QAction` for every command, by its key."""
    actions = {}
    for key, spec in SPECS.items():
        action = actions[key] = QAction(spec.text, window)
        if spec.keys:
            action.setShortcuts(QKeySequence.listFromString(spec.keys))
        action.setCheckable(spec.switch)
        action.setMenuRole(_ROLES.get(key, QAction.MenuRole.NoRole))
        action.setIconText(spec.text.replace("&", "").rstrip("…"))
        action.setData(spec.glyph)
        if spec.glyph:
            action.setIcon(icon(spec.glyph))
        keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(f"{action.iconText()} ({keys})" if keys else action.iconText())
    return actions


def fill(menu: QMenu, title: str, actions: dict[str, QAction]) -> QMenu:
    """Add the actions of one of `MENUS` to a menu."""
    for spec in MENUS[title]:
        if spec:
            menu.addAction(actions[spec.key])
        else:
            menu.addSeparator()
    return menu
