from meshkit_host.cli import main

raise SystemExit(main())
