# On one of the project's own branches, has it changed since it was adopted?
if [ ! -d .yogcfg ]; then yogcfg @ARGUMENTS@; fi
