# shellcheck shell=bash
# shellcheck disable=SC2016 # Inner shells expand what is quoted.
# Real work, measured from inside the session, so without its launch.

WORK=/home/user/src/work

# inside NAME SETUP SCRIPT [CONTENDER...]: each of two runs follows the setup, and the second counts.
inside() {
	local result

	for _ in 1 2; do
		user sh -c "$2"
		read -ra result < <(user "${@:4}" bench cost 1 sh -c "$3" | tail -n 1)
	done
	figure "$1" "${result[0]:-}"
}

# configures NAME COUNT [CONTENDER...]: the time that it takes to give a key of git's a new value.
configures() {
	local result

	read -ra result < <(user "${@:3}" bench cost "$2" sh -c 'exec git config user.name $$')
	figure "$1" "${result[1]:-}"
}

# works NAME [CONTENDER...]
works() {
	cd $WORK/make || return
	inside "make.$1" 'rm -f probe ./*.o' 'make -s' "${@:2}"
	cd $WORK/git || return
	inside "git.$1" true 'git status --short' "${@:2}"
	cd $WORK/tar || return
	inside "tar.$1" 'rm -rf usr' 'tar -xf headers.tar && grep -rq "no such text" usr; [ $? = 1 ]' "${@:2}"
	cd "$PROJECT" || return
	configures "config.$1" 50 "${@:2}"
	configures "first-config.$1" 1 "${@:2}"
}

before_work() {
	user mkdir -p $WORK/{make,git,tar}
	cd $WORK || return
	user cp /opt/vmtest/probe/*.[ch] make
	own_file make/Makefile <<-'END'
		CFLAGS = -std=gnu11 -D_GNU_SOURCE -pthread
		probe: $(patsubst %.c,%.o,$(wildcard *.c)) ; $(CC) $(CFLAGS) $^ -o $@
	END
	user tar -cf tar/headers.tar -C / usr/include
	cd git || return
	user bench files 'top#/directory###/file#.c' 20000
	user sh -c 'git init -q && git add . && git -c user.name=User -c user.email=user@example.org commit -qm Start'
	works bare
}

measure_work() {
	works cordon "${CORDON[@]}"
}
