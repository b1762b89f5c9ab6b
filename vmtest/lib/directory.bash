# shellcheck shell=bash
# A directory server on loopback, and its clients, in the fleet guest. Load common first.
#
# It has dora (20001) and ed (20002), whose group is crew (20000). dora is also in builders (20010),
# and ed in sales (20011). slapd logs each search to $SEARCHES.

DIRECTORY=/tmp/directory
SEARCHES=$DIRECTORY/searches

directory_entries() {
	local name id member

	printf '%s\n' 'dn: dc=test' 'objectClass: domain' 'dc: test' ''
	while read -r name id; do
		printf '%s\n' "dn: uid=$name,dc=test" objectClass:\ {account,posixAccount} "uid: $name" \
			"cn: $name" "gecos: ${name^} Example" "uidNumber: $id" 'gidNumber: 20000' \
			"homeDirectory: /home/$name" 'loginShell: /bin/bash' ''
	done <<<$'dora 20001\ned 20002'
	while read -r name id member; do
		printf '%s\n' "dn: cn=$name,dc=test" 'objectClass: posixGroup' "cn: $name" "gidNumber: $id" \
			${member:+"memberUid: $member"} ''
	done <<<$'crew 20000\nbuilders 20010 dora\nsales 20011 ed'
}

directory_start() {
	mkdir -p $DIRECTORY/data
	cp /etc/nsswitch.conf $DIRECTORY
	{
		printf 'include /etc/ldap/schema/%s.schema\n' core cosine nis
		printf '%s\n' 'moduleload back_mdb' 'database mdb' 'suffix dc=test' "directory $DIRECTORY/data"
	} >$DIRECTORY/slapd.conf
	directory_entries | slapadd -f $DIRECTORY/slapd.conf
	spawn root slapd -f $DIRECTORY/slapd.conf -h ldap://127.0.0.1/ -d stats &>>$SEARCHES
	wait_until grep -q 'slapd starting' $SEARCHES
}

directory_stop() {
	end_spawned
	rm -r $DIRECTORY
}

# nss_sources SOURCE...: where users and groups come from.
nss_sources() {
	sed -i -E "s/^(passwd|group):.*/\1: $*/" /etc/nsswitch.conf
}

# Host names go through the client too, as some sites have it.
nslcd_start() {
	printf '%s\n' 'uri ldap://127.0.0.1/' 'base dc=test' 'uid nslcd' 'gid nslcd' >/etc/nslcd.conf
	install -d -o nslcd -g nslcd /run/nslcd
	spawn root nslcd --nofork
	nss_sources files systemd ldap
	sed -i 's/^hosts:.*/hosts: files ldap dns/' /etc/nsswitch.conf
	wait_until getent passwd dora
}

sssd_start() {
	install -m 600 /dev/stdin /etc/sssd/sssd.conf <<-END
		[sssd]
		services = nss
		domains = test
		[domain/test]
		id_provider = ldap
		auth_provider = none
		ldap_uri = ldap://127.0.0.1/
		ldap_search_base = dc=test
	END
	systemctl start sssd
	nss_sources sss files systemd
	WAIT_TIMEOUT=90 wait_until getent passwd dora
}

# as_account USER CMD...: like "as", for a user from any source, and with that user's groups.
as_account() {
	setpriv --reuid "$1" --regid "$(id -g "$1")" --init-groups \
		env -i HOME="/home/$1" USER="$1" LOGNAME="$1" PATH="$PATH" "${@:2}"
}
