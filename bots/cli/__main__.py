from twosource.bots.cli import main

main()
