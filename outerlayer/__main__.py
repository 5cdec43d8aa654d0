from outerlayer.cli.main import main

main(prog_name="outerlayer")
