from whyflag.cli.main import main

raise SystemExit(main())
