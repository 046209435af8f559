"""Opens the ShapeSearch window."""

import sys

if __name__ == "__main__":
    from shapesearch_gui.gui.app import main

    sys.exit(main(sys.argv[1:]))
