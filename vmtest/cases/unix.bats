# Unix sockets, which no file rule protects.
load ../lib/common
load ../lib/confine

# Listens outside every session, in a directory that sessions may write.
listen_outside() {
	serve /home/alice/heard unix-stream stream
	serve /home/alice/heard unix-dgram dgram
	serve /home/alice/heard unix-stream @stream
	serve /home/alice/heard unix-dgram @dgram
	spawn alice probe unix-listen-seqpacket packet wait-file never >ready
	wait_until has_lines ready 1
	ln -s stream link
}

# needs: cordon_unix_stream_connect cordon_unix_may_send
@test "a service's socket in a writable directory is refused, even under a default of allow" {
	listen_outside
	echo 'connect: {default: allow}' >../policy.yaml
	rows <<-END
		OK EACCES unix-stream stream
		OK EACCES unix-stream link
		OK EACCES unix-seqpacket packet
		OK EACCES unix-dgram dgram
		OK EACCES unix-dgram-connect dgram
		OK EACCES unix-stream @stream
		OK EACCES unix-dgram @dgram
		OK EACCES unix-dgram-connect @dgram
	END
	rows_inside service -p ../policy.yaml
	has_lines ../heard 0
	rows_outside
	wait_until has_lines ../heard 7
	accesses_are service <<-END
		connect unix:$PWD/stream default
		connect unix:$PWD/packet default
		send unix:$PWD/dgram default
		connect unix:@stream default
		send unix:@dgram default
	END
}

@test "a rule opens the unix socket that it names, and no other" {
	listen_outside
	rows <<-END
		OK OK unix-stream link
		OK OK unix-seqpacket packet
		OK EACCES unix-dgram dgram
		OK EACCES unix-stream @stream
		OK OK unix-dgram @dgram
	END
	rows_inside named --allow-connect "unix:$PWD/stream" --allow-connect "unix:$PWD/packet" \
		--allow-connect 'unix:@dg*'
	wait_until has_lines ../heard 2
	rows_outside
	accesses_are named <<-END
		send unix:$PWD/dgram default
		connect unix:@stream default
	END
}

@test "its own unix sockets are free, and another session's are not" {
	spawn alice "${CONFINE[@]}" -- probe unix-listen other unix-bind-dgram @other wait-file never >ready
	wait_until has_lines ready 2
	rows <<-END
		OK OK unix-listen stream
		OK OK unix-stream stream
		OK OK unix-listen-seqpacket @packet
		OK OK unix-seqpacket @packet
		OK OK unix-bind-dgram dgram
		OK OK unix-dgram dgram
		OK OK unix-dgram-connect dgram
		OK OK fd-pair
		OK OK fd-send
		OK EACCES unix-stream other
		OK EACCES unix-dgram @other
	END
	rows_inside own-unix
	rm stream dgram
	rows_outside
	accesses_are own-unix <<-END
		connect unix:$PWD/other default
		send unix:@other default
	END
}

give_sockets() {
	spawn alice probe fd-socket unix dgram 0 fd-connect dgram fd-give @take1 \
		fd-socket unix dgram 0 fd-give @take2 fd-pair fd-give @take3 wait-file never >/dev/null
}

@test "a received unix socket is judged by its peer, and one end of a pair passes" {
	serve /home/alice/heard unix-dgram dgram
	rows <<-END
		OK CTRUNC fd-take @take1
		OK OK fd-take @take2
		OK EACCES fd-send dgram
		OK OK fd-take @take3
		OK OK fd-send
	END
	give_sockets
	rows_inside received-unix
	has_lines ../heard 0
	give_sockets
	rows_outside
	accesses_are received-unix <<-END
		receive unix:$PWD/dgram default
		send unix:$PWD/dgram default
	END
}

@test "a launch that allows D-Bus, systemd, Docker, tmux or X11 warns of what is lost" {
	local name

	run -0 as_user cordon run --allow-connect unix:/run/dbus/system_bus_socket \
		--allow-connect unix:/run/systemd/private --allow-connect unix:/run/docker.sock \
		--allow-connect unix:/tmp/tmux-1000 --allow-connect unix:@/tmp/.X11-unix/X0 -- true
	for name in D-Bus systemd 'a container engine' tmux X11; do
		[[ $output == *"this rule opens $name"* ]]
	done
}
