package relay

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nkeys"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
)

// InitResult is a folder from which nats-server can be started.
type InitResult struct {
	Config string   `json:"config"`
	URL    string   `json:"url"`
	Hosts  []string `json:"hosts"` // The server lets in all of these.
	Creds  []string `json:"creds"` // These files are for the hosts that were added.
}

const serverConfig = `listen: %q
tls { cert_file: %q, key_file: %q }
# A message is on disk before the server confirms it.
jetstream { store_dir: %q, sync_interval: always }
include hosts.conf
`

// InitOptions describe a server to be set up.
type InitOptions struct {
	Dir string
	// Addresses is NAME[:PORT] as the hosts reach the server, or for a cluster several with commas between.
	Addresses string
	Hosts     []string
}

// InitServer writes a server's config and certificate into a folder, and a key for each host. What is there is kept,
// except for hosts.conf, which is written anew to let in every host that has a .pub file.
func InitServer(_ context.Context, req *delivery.Request, options InitOptions) (InitResult, error) {
	addresses, err := parseAddresses(options.Addresses)
	if err != nil {
		return InitResult{}, err
	}
	for _, host := range options.Hosts {
		if err := team.CheckName("host", host); err != nil {
			return InitResult{}, err
		}
	}
	result, err := serverDir(absolute(req.Dir, options.Dir)).setUp(addresses, options.Hosts)
	if err != nil && fault.Of(err).Exit == fault.Internal {
		return InitResult{}, fault.Refuse("cannot prepare the server: %w", err).WithHint("give a folder that you can write to")
	}
	return result, err
}

// serverAddresses say how the hosts reach a server, and where it listens for that.
type serverAddresses struct {
	names, urls []string
	listen      string
}

func parseAddresses(list string) (serverAddresses, error) {
	var parsed serverAddresses
	for address := range strings.SplitSeq(list, ",") {
		name, port, err := net.SplitHostPort(address)
		if err != nil {
			name, port = address, "4222"
		}
		url := "tls://" + net.JoinHostPort(name, port)
		_, err = checkURLs(team.Server{URL: url, Creds: "to come"})
		if err != nil || strings.Contains(address, "/") || !isPort(port) {
			return serverAddresses{}, fault.Refuse("the server's address must be NAME or NAME:PORT").
				WithHint("write it as the hosts reach it, such as relay.example.com")
		}
		parsed.names = append(parsed.names, name)
		parsed.urls = append(parsed.urls, url)
		if parsed.listen == "" {
			parsed.listen = listenAddress(name, port)
		}
	}
	return parsed, nil
}

// listenAddress opens the server to the network only if its name is off loopback.
func listenAddress(name, port string) string {
	if !isLoopback(name) {
		name = "0.0.0.0"
	}
	return net.JoinHostPort(name, port)
}

func isPort(s string) bool {
	n, err := strconv.ParseUint(s, 10, 16)
	return err == nil && n > 0
}

// serverDir is the folder that holds a server's config, certificate and keys.
type serverDir string

func (d serverDir) path(name string) string { return filepath.Join(string(d), name) }
func (d serverDir) write(name, text string) error {
	return files.Write(d.path(name), []byte(text), 0o600)
}

func (d serverDir) setUp(addresses serverAddresses, hosts []string) (InitResult, error) {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return InitResult{}, err
	}
	if !files.Exists(d.path("server.pem")) {
		if err := d.writeCertificate(addresses.names, time.Now()); err != nil {
			return InitResult{}, err
		}
	}
	if err := d.checkCertificate(addresses.names); err != nil {
		return InitResult{}, err
	}
	result := InitResult{Config: d.path("server.conf"), URL: strings.Join(addresses.urls, ","), Creds: []string{}}
	if !files.Exists(result.Config) {
		config := fmt.Sprintf(serverConfig, addresses.listen, d.path("server.pem"), d.path("server.key"), d.path("data"))
		if err := d.write("server.conf", config); err != nil {
			return InitResult{}, err
		}
	}
	for _, host := range hosts {
		host = strings.ToLower(host)
		if files.Exists(d.path(host + ".pub")) {
			continue
		}
		if err := d.writeHostKey(host); err != nil {
			return InitResult{}, err
		}
		result.Creds = append(result.Creds, d.path(host+".creds"))
	}
	var err error
	result.Hosts, err = d.writeHostsConfig()
	return result, err
}

// writeHostKey makes a host's credentials. The server needs only the public half of its key.
func (d serverDir) writeHostKey(host string) error {
	seed, public, err := newUserKey()
	if err != nil {
		return err
	}
	certificate, err := files.ReadText(d.path("server.pem"))
	if err != nil {
		return err
	}
	creds := fmt.Sprintf("# A secret: whoever has this file can write as this host.\nhost: %s\n%s\n%s", host, seed, certificate)
	if err := d.write(host+".creds", creds); err != nil {
		return err
	}
	return d.write(host+".pub", public+"\n")
}

func newUserKey() (seed []byte, public string, err error) {
	key, err := nkeys.CreateUser()
	if err != nil {
		return nil, "", err
	}
	if seed, err = key.Seed(); err != nil {
		return nil, "", err
	}
	public, err = key.PublicKey()
	return seed, public, err
}

// writeHostsConfig lets in every host that has a public key in the folder, and returns their names.
func (d serverDir) writeHostsConfig() ([]string, error) {
	entries, err := os.ReadDir(string(d))
	if err != nil {
		return nil, err
	}
	hosts := []string{}
	var users strings.Builder
	for _, entry := range entries {
		host, ok := strings.CutSuffix(entry.Name(), ".pub")
		if !ok {
			continue
		}
		text, err := files.ReadText(d.path(entry.Name()))
		public := strings.TrimSpace(text)
		if err != nil || !isHost(host) || !nkeys.IsValidPublicUserKey(public) {
			return nil, fault.Refuse("%s is not a host's public key", d.path(entry.Name())).WithHint("remove it, and name the host again")
		}
		hosts = append(hosts, host)
		fmt.Fprintf(&users, "  { nkey: %s, permissions: { # %s\n    subscribe: [%q]\n    publish: [\n      \"%s\"\n    ] } }\n",
			public, host, inbox(host)+".>", strings.Join(permissions(host), "\"\n      \""))
	}
	if len(hosts) == 0 {
		_, public, err := newUserKey()
		if err != nil {
			return nil, err
		}
		users.WriteString("  { nkey: " + public + " } # Nobody has this key. With no user at all, the server would let everybody in.\n")
	}
	const heading = "# Written by `handoff relay init`, which replaces it.\n"
	return hosts, d.write("hosts.conf", heading+"authorization { users: [\n"+users.String()+"] }\n")
}

// permissions lists where a host may publish: under its own name, and to read its own queue and the buckets.
func permissions(host string) []string {
	consumer := streamName + "." + host
	list := []string{
		subject("*", host),
		"$KV." + agentsBucket + "." + host,
		"$KV." + haltsBucket + "." + host + ".*",
		"$JS.API.INFO",
		"$JS.API.CONSUMER.CREATE." + consumer + "." + subject(host, "*"),
		"$JS.API.CONSUMER.INFO." + consumer,
		"$JS.API.CONSUMER.MSG.NEXT." + consumer,
		"$JS.ACK." + consumer + ".>",
		"$JS.ACK.*.*." + consumer + ".>",
		"$JS.FC.>",
		"$JS.API.STREAM.INFO." + streamName,
		"$JS.API.STREAM.CREATE." + streamName,
	}
	for _, bucket := range []string{"KV_" + agentsBucket, "KV_" + haltsBucket} {
		list = append(list,
			"$JS.API.STREAM.INFO."+bucket,
			"$JS.API.STREAM.CREATE."+bucket,
			"$JS.API.CONSUMER.CREATE."+bucket+".>",
			"$JS.API.CONSUMER.INFO."+bucket+".*",
			"$JS.API.CONSUMER.DELETE."+bucket+".*",
		)
	}
	return list
}
