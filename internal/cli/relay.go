package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"handoff/internal/core/team"
	"handoff/internal/op"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/home"
	"handoff/internal/work/relay"
)

// shownAside is how much of what was set aside the text of `relay status` lists.
const shownAside = 5

func relayCommands(a *app) []*cobra.Command {
	cmd := &cobra.Command{
		Use:   "relay",
		Short: "Work as one team with other machines",
		Long:  "Through a NATS server, agents write to NAME@HOST on other machines. Neither needs to be online at the same time.",
		Example: `  handoff relay join tls://relay.example.com:4222 --creds laptop.creds
  handoff relay share
  handoff ask audit@build 'Is the release branch green?'`,
		Args: cobra.ArbitraryArgs,
		RunE: needsSubcommand,
	}
	cmd.AddCommand(relayInitCommand(a), relayJoinCommand(a), relayShareCommand(a), relayStatusCommand(a), relayLeaveCommand(a))
	return []*cobra.Command{cmd}
}

func relayInitCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init DIR ADDRESS [HOST...]",
		Short: "Write a server's config, with TLS and a user for each host",
		Long: `Write the config for a nats-server that the hosts reach at ADDRESS (NAME or NAME:PORT). Run it again to add hosts.
For a cluster, give its addresses with commas between.

Your edits to server.conf are kept. For a cluster, copy the folder to each server, and add a server_name and a cluster
block with its own TLS and password: whoever reaches an open cluster port can forge all mail.`,
		Example: "  handoff relay init ~/relay relay.example.com laptop build",
		Args:    cobra.MinimumNArgs(2),
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		server, err := op.Run(cmd.Context(), a.here(), op.RelayInit, relay.InitOptions{Dir: args[0], Addresses: args[1], Hosts: args[2:]})
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printJSON(server)
		}
		a.print("Hosts that the server lets in: %s.", cmp.Or(strings.Join(server.Hosts, ", "), "none"))
		a.print("Start the server, or have a running one reload, with:\n  %s\n  nats-server --signal reload",
			plain.Shell("nats-server", "-c", server.Config))
		for _, creds := range server.Creds {
			join := plain.Shell("handoff", "relay", "join", server.URL, "--creds", filepath.Base(creds))
			a.print("Move %s to that host, and run there:\n  %s", creds, join)
		}
		return nil
	}
	return cmd
}

func relayJoinCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "join URL",
		Short: "Connect this host to a server",
		Long: `Try the server, and have the courier keep the connection. Off loopback it needs TLS and credentials.
For a cluster, give its URLs with commas between.

For a server of your own, --creds also takes a file with the one line USER:PASSWORD, or a NATS .creds file. The user's name
is the host's; copy its permissions from a hosts.conf. You are warned if the server lets it write under another name, and a
stream that drops old messages is refused. Run "handoff relay leave" before you join another server.`,
		Example: "  handoff relay join tls://relay.example.com:4222 --creds laptop.creds",
		Args:    cobra.ExactArgs(1),
	}
	var s team.Server
	cmd.Flags().StringVar(&s.Creds, "creds", "", "this host's credentials; the `file` must stay where it is")
	cmd.Flags().StringVar(&s.Host, "host", "", "this host's `name` (default: that in the credentials, or the machine's)")
	cmd.Flags().StringVar(&s.CA, "ca", "", "a PEM `file` with the authority that signed the server's certificate")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s.URL = args[0]
		joined, err := op.Run(cmd.Context(), a.here(), op.RelayJoin, s)
		if err != nil {
			return err
		}
		if err := a.awaitLink(cmd.Context()); err != nil {
			return err
		}
		if joined.Unguarded {
			a.remark("This server lets a host write under any name. `handoff relay init` sets one up that does not.")
		}
		if *asJSON {
			return a.printJSON(joined)
		}
		shared := "A team takes mail from other hosts once you run `handoff relay share` in it."
		if len(joined.Shared) > 0 {
			shared = "Shared teams: " + strings.Join(joined.Shared, ", ") + "."
		}
		a.print("Joined %s as host %s. %s", joined.URL, joined.Host, shared)
		return nil
	}
	return cmd
}

// awaitLink starts the courier and lets it connect, so that what follows finds the link up. In a sandbox it runs already.
func (a *app) awaitLink(ctx context.Context) error {
	if home.CourierOff(os.Getenv) || a.here().Spool() != "" {
		return nil
	}
	_, err := op.Run(ctx, a.here(), op.RelayAwait, op.None{})
	return err
}

func relayShareCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "share [SCOPE]",
		Short: "Let other hosts write to a team",
		Long:  "Let every host on the server write to a team's agents, see them and halt them. The team is by default this repository's.",
		Example: `  handoff relay share
  handoff relay share shop --off`,
		Args: cobra.MaximumNArgs(1),
	}
	off := cmd.Flags().Bool("off", false, "take no more mail from other hosts")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		scope, err := op.Run(cmd.Context(), a.here(), op.RelayShare, relay.ShareOptions{Scope: strings.Join(args, ""), Off: *off})
		if err != nil {
			return err
		}
		a.here().StartCourier()
		if *off {
			a.print("Team %s takes no mail from other hosts.", scope)
		} else {
			a.print("Team %s takes mail from the other hosts.", scope)
		}
		return nil
	}
	return scoped(a, cmd)[0]
}

func relayLeaveCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "leave",
		Short:   "Disconnect, and share nothing more",
		Example: "  handoff relay leave",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			left, err := op.Run(cmd.Context(), a.here(), op.RelayLeave, op.None{})
			if err != nil {
				return err
			}
			if left.Host == "" {
				a.print("This host has joined no relay.")
			} else {
				a.print("Left %s. Mail to and from host %s is kept until it joins again.", left.URL, left.Host)
			}
			return nil
		},
	}
}

func relayStatusCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the link, the other hosts, the outbox and dead letters",
		Long: `Show the link, the other hosts, the outbox and dead letters.

A message waits in your own store while the server cannot be reached, which is tried at least every 10 seconds. "handoff done"
closes one that is on the server, but does not call it back. Malformed or oversized input is set aside, and --json has
the start of the last 200.`,
		Example: "  handoff relay status --json",
		Args:    cobra.NoArgs,
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := a.awaitLink(cmd.Context()); err != nil {
			return err
		}
		s, err := op.Run(cmd.Context(), a.here(), op.RelayStatus, op.None{})
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printJSON(s)
		}
		a.printRelay(s)
		return nil
	}
	return cmd
}

func (a *app) printRelay(s relay.Status) {
	switch {
	case s.Host == "":
		a.print("This host has joined no relay. See `handoff relay --help`.")
	case s.Connected:
		a.print("Host %s is connected to %s.", s.Host, s.URL)
	default:
		a.print("Host %s is not connected: %s.", s.Host, cmp.Or(plain.Text(s.Problem), "the courier has not reached "+s.URL+" yet"))
	}
	var hosts []string
	for _, host := range s.Hosts {
		hosts = append(hosts, host.Name)
	}
	if s.Host != "" {
		a.print("Shared teams: %s.", cmp.Or(strings.Join(s.Shared, ", "), "none (`handoff relay share`)"))
	}
	if s.Connected {
		a.print("Other hosts online: %s.", cmp.Or(strings.Join(hosts, ", "), "none"))
	}
	if s.Outbox+s.OnServer > 0 {
		a.print("Mail on its way to %s: %d in the outbox, %d on the server.", strings.Join(s.Awaited, ", "), s.Outbox, s.OnServer)
	}
	if len(s.Dead) > 0 {
		a.print("\nDead letters (`handoff retry ID` tries again):")
	}
	for _, m := range s.Dead {
		a.print("  %s  %s → %s  %s", m.ID, m.From, m.To, cmp.Or(plain.Text(m.Held), "it could not be handed over"))
	}
	if len(s.SetAside) > 0 {
		a.print("\nSet aside, of what other hosts sent (--json lists all %d):", len(s.SetAside))
	}
	for _, aside := range s.SetAside[max(0, len(s.SetAside)-shownAside):] {
		a.print("  %s  %s  %s", aside.At.Local().Format(time.DateTime), aside.Host, plain.Text(aside.Reason))
	}
}
