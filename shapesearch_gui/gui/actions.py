"""The one table from which the menus, the shortcuts and the toolbar's buttons are made."""

from dataclasses import dataclass

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from shapesearch_gui.gui.theme import icon


@dataclass(frozen=True)
class Spec:
    key: str
    text: str
    glyph: str = ""
    keys: str = ""  # shortcuts, with "; " between them. Ctrl is Command on macOS.
    needs: str = ""  # what must be so for it to be enabled: see `Commands.update`


LINE = None
MENUS: dict[str, list[Spec | None]] = {
    "&File": [
        Spec("add_folder", "&Add folder…", "folder-plus", "Ctrl+Shift+O"),
        Spec("open_model", "&Search with a file…", "magnifying-glass", "Ctrl+O"),
        Spec("try_samples", "&Try the samples", "cube"),
        Spec("rescan", "&Look for changes", "arrow-clockwise", "F5; Ctrl+R", "folders"),
        LINE,
        Spec("export_hits", "Export &hits as CSV…", "export", "Ctrl+E", "hits"),
        Spec("export_embeddings", "Export &embeddings…", needs="models"),
        Spec("export_marks", "Export tags and &marks…", needs="folders"),
        Spec("import_marks", "&Import tags and marks…"),
        LINE,
        Spec("train", "T&rain…", "graduation-cap"),
        Spec("weights", "&Weights…"),
        Spec("libraries", "Li&braries", "books"),
        LINE,
        Spec("quit", "&Quit", keys="Ctrl+Q"),
    ],
    "&Edit": [
        Spec("undo", "&Undo", "arrow-counter-clockwise", "Ctrl+Z", "undo"),
        Spec("redo", "&Redo", "arrow-clockwise", "Ctrl+Shift+Z; Ctrl+Y", "redo"),
        LINE,
        Spec("filter_name", "&Filter by name", "funnel", "Ctrl+F"),
        Spec("filter_size", "Filter by &size…", "ruler", "Ctrl+Shift+F"),
        LINE,
        Spec("preferences", "&Preferences…", "gear", "Ctrl+,"),
    ],
    "&Model": [
        Spec("find_similar", "Find &similar", "magnifying-glass", "Ctrl+Return", "entry"),
        Spec("compare", "Co&mpare with the query", "intersect", "Ctrl+K", "pair"),
        LINE,
        Spec("open_file", "&Open", "arrow-square-out", "Ctrl+Shift+Return", "entry"),
        Spec("open_with", "Open &with", needs="entry"),
        Spec("reveal", "Show in &folder", "folder-open", "Ctrl+Shift+R", "entry"),
        Spec("copy_path", "&Copy path", "link-simple", "Ctrl+C", "entry"),
        LINE,
        Spec("favourite", "Fa&vourite", "star", "Ctrl+D", "entry"),
        Spec("add_tag", "Add a &tag", "tag", "Ctrl+T", "entry"),
        LINE,
        Spec("remove", "&Remove from library", "trash", "Del; Ctrl+Backspace", "entry"),
    ],
    "&View": [
        Spec("back", "&Back", "caret-left", "Alt+Left; Ctrl+[", "back"),
        Spec("forward", "&Forward", "caret-right", "Alt+Right; Ctrl+]", "forward"),
        Spec("end_search", "&End the search", "x", needs="query"),
        LINE,
        Spec("all_models", "&All models", "squares-four", "Ctrl+1"),
        Spec("duplicates", "&Duplicates", "copy", "Ctrl+2"),
        Spec("problems", "&Problems", "warning", "Ctrl+3"),
        LINE,
        Spec("spheres", "Sp&heres", "circles-three", "Ctrl+4", "viewer"),
        Spec("groups", "View &groups", "stack", "Ctrl+5", "viewer"),
        # macOS keeps F11 for itself.
        Spec("enlarge", "E&nlarge the viewer", "arrows-out-simple", "F11; Ctrl+6", "viewer"),
        LINE,
        Spec("descending", "&Reverse the order", "arrow-up"),
        Spec("larger", "&Larger thumbnails", "magnifying-glass-plus", "Ctrl++; Ctrl+="),
        Spec("smaller", "&Smaller thumbnails", "magnifying-glass-minus", "Ctrl+-"),
        Spec("home", "Reset the &camera", "video-camera", "Ctrl+0"),
        LINE,
        Spec("stop", "Cancel the &job", keys="Ctrl+.", needs="job"),
    ],
    "&Help": [
        Spec("shortcuts", "&Keyboard and mouse", "keyboard", "F1"),
        Spec("about", "&About ShapeSearch", "info"),
    ],
}
SPECS = {spec.key: spec for specs in MENUS.values() for spec in specs if spec}
_ROLES = {
    "quit": QAction.MenuRole.QuitRole,
    "about": QAction.MenuRole.AboutRole,
    "preferences": QAction.MenuRole.PreferencesRole,
}


def make_actions(window: QWidget) -> dict[str, QAction]:
    actions = {}
    for key, spec in SPECS.items():
        action = actions[key] = QAction(spec.text, window)
        if spec.keys:
            action.setShortcuts(QKeySequence.listFromString(spec.keys))
        action.setMenuRole(_ROLES.get(key, QAction.MenuRole.NoRole))
        action.setIconText(spec.text.replace("&", "").rstrip("…"))
        action.setData(spec.glyph)
        if spec.glyph:
            action.setIcon(icon(spec.glyph))
        keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(f"{action.iconText()} ({keys})" if keys else action.iconText())
    return actions


def fill(menu: QMenu, title: str, actions: dict[str, QAction]) -> QMenu:
    for spec in MENUS[title]:
        if spec:
            menu.addAction(actions[spec.key])
        else:
            menu.addSeparator()
    return menu
