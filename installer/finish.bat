@echo off
set "PATH=%PREFIX%;%PREFIX%\Library\bin;%PATH%"
"%PREFIX%\python.exe" -I "%PREFIX%\finish.py"
