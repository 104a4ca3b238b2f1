from suchlike_gateway.cli import main

main()
