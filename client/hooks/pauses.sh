# Keeps the record of pauses while hook.sh has no Python, by the rules of `_note_period` in events.py.
# Without it, a later import would store a session that is kept out.

export LC_ALL=C
event=$(cat)
field() { printf '%s\n' "$event" | sed -n 's/.*"'"$1"'": *"\([0-9A-Za-z_-]*\)".*/\1/p'; }
# In milliseconds. The digits that this `date` does not know come from $1, so that a pause errs on the long side.
now() { printf %.13s "$(date +%s%N | tr -cd 0-9)$1"; }

name=$(field hook_event_name) pause=$state/pauses/$(field session_id)
umask 077 && mkdir -p "$state/pauses" "$state/times" && [ ! -d "$pause" ] || exit

if [ "$keeps_out" ] && [ ! -s "$pause" ]; then
    case $name/$(field source) in
    */resume | */fork) now 000 ;;
    UserPromptSubmit/*) echo $(($(now 000) - 3000)) ;;
    *) echo 0 ;;
    esac >"$pause"
fi

[ "$name" = UserPromptSubmit ] || for open in "$state"/pauses/*; do
    session=${open##*/}
    case $session in *.*) continue ;; esac
    for transcript in "${CLAUDE_CONFIG_DIR:-$HOME/.claude}"/projects/*/"$session.jsonl"; do
        if [ -f "$transcript" ] && [ ! "$state/times/$session" -nt "$transcript" ]; then
            grep -ao '"timestamp": *"[0-9T:.-]*' "$transcript" | cut -d '"' -f 4 >"$state/times/$session"
        fi
    done
done

if [ -e "$pause" ] && { [ "$name" = SessionEnd ] || [ ! "$keeps_out" ]; }; then
    mv "$pause" "$pause.$(now 9999999999999)"
fi
