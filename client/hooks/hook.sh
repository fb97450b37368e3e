# Runs the hook with the Python that turned it on. uv is kept out of its way: it is slower, and fails with status 2,
# which would block the prompt.

state=${MINUTEBOOK_STATE_DIR:-${XDG_STATE_HOME:-$HOME/.local/state}/minutebook}
case $state in "~/"*) state=$HOME/${state#??} ;; esac
python=
[ -e "$state/on" ] && IFS= read -r python <"$state/python"

if [ ! -x "$python" ]; then
    case $MINUTEBOOK_HOOKS in "" | [Oo][Nn]) keeps_out= ;; *) keeps_out=yes ;; esac
    if [ "$keeps_out" ] || [ -d "$state/pauses" ]; then (. "$CLAUDE_PLUGIN_ROOT/hooks/pauses.sh"); fi
    [ -e "$state/on" ] || exit 0
    # uv's cache was cleaned. The next hook finds a new environment, and catches up from the transcript.
    sh "$CLAUDE_PLUGIN_ROOT/hooks/capture.sh" status </dev/null >/dev/null 2>&1 &
    exit 0
fi

# `-m` imports from the working folder, so that must not be the user's project.
cd "$CLAUDE_PLUGIN_ROOT/hooks" || exit 0
unset PYTHONDONTWRITEBYTECODE
PYTHONPATH=$CLAUDE_PLUGIN_ROOT "$python" -m minutebook_hooks
exit 0
