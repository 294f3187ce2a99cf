from fairens.cli import main

main()
