from hopsolve.cli.app import main

main()
