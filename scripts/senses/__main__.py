from senses.cli.main import main

main()
