# shellcheck shell=sh
# The jobs of the project that random histories with outputs work on.
# Each source file holds one word, which says what to make of it.
set -e

# convert FROM TO
convert() {
	mkdir -p "$2"
	for file in "$1"/*; do
		read -r word <"$file"
		made=$2/${file##*/}.$word
		case $word in
		link) ln -sf first.plain "$made" ;;
		folder) mkdir -p "$made/empty" ;;
		where) echo "$(pwd -P)/" >"$made" ;;
		*) echo "$word" >"$made" ;;
		esac
		[ "$word" != executable ] || chmod +x "$made"
	done
}

generate() { convert spec gen; }

build() {
	convert src dist
	echo ../gen/*.* >dist/generated
}

bundle() {
	convert bundle out
	[ -e out/list ] || echo lib/dist/*.* web/dist/*.* >out/list
}

check() { ! grep -q 'b\.broken' out/list lib/dist/generated; }

all() {
	generate
	(cd lib && build)
	(cd web && build)
	bundle
	check
}

"$1"
