from semlens.cli import main

main()
