# shellcheck shell=sh
# The jobs of the project that random histories work on. Each file holds one line.
# A job that passes adds all that it saw to $WITNESSES, as one line.

# look NAME FILE…: read the files into $seen. The job named by $MEDDLE_IN has
# them changed under it, as an editor or an agent might.
look() {
	name=$1 seen=$1
	shift
	[ "$name" != "$MEDDLE_IN" ] || eval "$MEDDLE_BEFORE"
	for file; do
		[ -f "$file" ] || continue
		read -r line <"$file"
		if [ -x "$file" ]; then mode=x; else mode=-; fi
		seen="$seen $file:$mode:$line;"
	done
	[ "$name" != "$MEDDLE_IN" ] || eval "$MEDDLE_AFTER"
}

refuse() {
	case $seen in *":$1;"*) exit 1 ;; esac
}

witness() { echo "$seen" >>"$WITNESSES"; }

format() {
	look format src/* web/*
	for file in src/* web/*; do
		[ -f "$file" ] && read -r line <"$file" && [ "$line" = untidy ] && echo tidy >"$file"
	done
	witness
}

generate() {
	look generated.copy spec gen/copy
	read -r line <spec
	echo "$line" >gen/copy
	witness
}

# The tests read the library only through this ignored file.
build() {
	look build lib/*
	refuse broken
	echo "$seen" >out
	witness
}

lint() {
	look lint src/* docs/*
	seen="$seen against $1"
	refuse "$1"
	witness
}

# "left" and "right" each pass alone, so two green branches can be red together.
suite() {
	look test src/* score out
	seen="$seen with $FLAVOUR"
	refuse broken
	case $seen in *:left\;*) refuse right ;; esac
	read -r line <score
	echo "DISCERN_METRIC score $line"
	witness
}

web() {
	look scopes.web web/*
	seen="$seen against $1"
	refuse "$1"
	witness
}
