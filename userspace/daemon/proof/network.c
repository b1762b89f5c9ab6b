#include "daemon/proof/network.h"

#include <arpa/inet.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>

#include <linux/ipv6.h>
#include <linux/rtnetlink.h>

#include "base/cleanup.h"

#define INTERFACE "proof"

static void add_veth(void)
{
	_cleanup_close_ int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
	const struct {
		struct nlmsghdr header;
		struct ifinfomsg link;
		struct rtattr name;
		char name_text[8];
		struct rtattr info, kind;
		char kind_text[8];
	} request = {
		.header = { sizeof(request), RTM_NEWLINK, NLM_F_REQUEST | NLM_F_CREATE, 0, 0 },
		.name = { RTA_LENGTH(8), IFLA_IFNAME },
		.name_text = INTERFACE,
		.info = { RTA_LENGTH(RTA_LENGTH(8)), IFLA_LINKINFO },
		.kind = { RTA_LENGTH(8), IFLA_INFO_KIND },
		.kind_text = "veth",
	};

	/* The kernel does the work within this call. */
	send(fd, &request, sizeof(request), 0);
}

static void add_addresses(int fd)
{
	_cleanup_close_ int fd6 = socket(AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct in6_ifreq ipv6 = { .ifr6_prefixlen = 128,
				  .ifr6_ifindex = (int)if_nametoindex("lo") };
	struct ifreq ipv4 = { .ifr_name = INTERFACE };
	struct sockaddr_in *address = (struct sockaddr_in *)&ipv4.ifr_addr;

	address->sin_family = AF_INET;
	inet_pton(AF_INET, OWN_ADDRESS, &address->sin_addr);
	ioctl(fd, SIOCSIFADDR, &ipv4);
	inet_pton(AF_INET6, OWN_ADDRESS6, &ipv6.ifr6_addr);
	ioctl(fd6, SIOCSIFADDR, &ipv6);
}

int network_enter(void)
{
	_cleanup_close_ int fd = -1;

	if (unshare(CLONE_NEWNET) < 0)
		return -errno;
	fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	add_veth();
	ioctl(fd, SIOCSIFFLAGS, &(struct ifreq){ .ifr_name = "lo", .ifr_flags = IFF_UP });
	ioctl(fd, SIOCSIFFLAGS, &(struct ifreq){ .ifr_name = INTERFACE, .ifr_flags = IFF_UP });
	add_addresses(fd);
	return 0;
}
