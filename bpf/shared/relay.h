/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * How a session's connections arrive at its relay. The relay has one port, so the kernel puts what
 * else it needs to know into the address: 127, who has connected, and the port that was meant.
 */
#pragma once

#include <linux/types.h>

#define RELAY_FOR_AGENT 65
#define RELAY_FOR_COMMAND 67

/* The address is in host order. The port is 0 for a connection that was meant for the proxy. */
#define RELAY_ADDRESS(who, port) (127U << 24 | (__u32)(who) << 16 | (__u16)(port))
#define RELAY_WHO(address) ((__u8)((address) >> 16))
#define RELAY_PORT_MEANT(address) ((__u16)(address))

#define RELAY_PROXIES 2

/* Nested sessions have those of the outermost one. 0 means none. */
struct relay_ports {
	__u32 port;
	/* The ports of the user's proxies. A request to one is judged by its target. */
	__u32 proxy_ports[RELAY_PROXIES];
};
