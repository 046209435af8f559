#!/bin/sh
exec "$PREFIX/bin/python" -I "$PREFIX/finish.py"
