#!/bin/sh
# Score a submission (a folder or a zip) in the image, offline, with the folders, command and
# working directory of a Codabench worker. `make image-score` says where layscore's files are.
set -eu

if [ $# -lt 4 ]; then
    echo "usage: $0 IMAGE SUBMISSION REFERENCES OUT [FLAGS FOR docker run...]" >&2
    exit 2
fi
image=$1 submission=$2 references=$3 out=$4
shift 4

for path in "$submission" "$references"; do
    [ -e "$path" ] || { echo "$path does not exist. Check the path." >&2; exit 2; }
done

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/program" "$work/res" "$work/output"
if [ -d "$submission" ]; then
    cp -R "$submission/." "$work/res"
else
    python3 -m zipfile --extract "$submission" "$work/res"
fi
cp "${PROGRAM:=scoring_program}/score.py" "$work/program"
cp -R "${PACKAGE:-$PROGRAM/layscore}" "$work/program"
chmod -R u+w "$work"

# shellcheck disable=SC2016  # the platform's placeholders, not the shell's
command=$(sed -n -e 's#\$program#/app/program#g' -e 's#\$input#/app/input#g' \
    -e 's#\$output#/app/output#g' -e 's/^command: *//p' "$PROGRAM/metadata")

rm -f "$out/scores.txt"
# shellcheck disable=SC2086  # the platforms split the command into words too
"${DOCKER:-docker}" run --rm --network none --workdir /app/program "$@" \
    --volume "$work/program:/app/program:ro" \
    --volume "$(cd "$references" && pwd):/app/input/ref:ro" \
    --volume "$work/res:/app/input/res:ro" \
    --volume "$work/output:/app/output" \
    "$image" $command

mkdir -p "$out"
cp -R "$work/output/." "$out"
echo "The platform would read $out/scores.txt:"
cat "$out/scores.txt"
