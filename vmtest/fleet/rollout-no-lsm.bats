# vmtest: append=lsm=landlock,yama
# The role on a machine that boots as Ubuntu does, without bpf among its security modules.
load ../lib/common
load ../lib/bundle

@test "the role sets the boot option, does not reboot, and fails the host with doctor's fix" {
	local active

	active=$(</sys/kernel/security/lsm)
	make_key first
	# The guest has no boot loader. This reads the settings as grub-mkconfig does.
	cat >/usr/local/sbin/update-grub <<-'END'
		#!/bin/sh
		GRUB_CMDLINE_LINUX=console=tty0 GRUB_CMDLINE_LINUX_DEFAULT='quiet lsm=yama'
		for file in /etc/default/grub.d/*.cfg; do . "$file"; done
		echo "$GRUB_CMDLINE_LINUX $GRUB_CMDLINE_LINUX_DEFAULT" >/tmp/command-line
	END
	chmod +x /usr/local/sbin/update-grub

	run -2 play cordon_boot_option=true
	[[ $output == *"Fail a host that is not ready"*"boot with lsm=$active,integrity,bpf"*cordon_reboot* ]]
	[[ $(</tmp/command-line) == "console=tty0 "*" quiet lsm=yama lsm=$active,integrity,bpf" ]]
	[[ $(grep -A 1 -F ': Reboot]' <<<"$output") == *skipping* ]]
	package_installed
}
