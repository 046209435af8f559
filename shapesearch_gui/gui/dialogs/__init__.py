"""Dialogs and menus that open from the main window."""
