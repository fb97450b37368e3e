from minutebook_hooks.events import main

main()
