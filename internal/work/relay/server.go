package relay

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nkeys"

	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
)

// InitResult is a folder from which nats-server can be started.
type InitResult struct {
	Config string   `json:"config"`
	URL    string   `json:"url"`
	Hosts  []string `json:"hosts"` // all that it lets in
	Creds  []string `json:"creds"` // of the hosts that were added
}

const serverConfig = `listen: %q
tls { cert_file: %q, key_file: %q }
# A message is on disk before the server confirms it.
jetstream { store_dir: %q, sync_interval: always }
include hosts.conf
`

// InitServer writes a server's config and certificate into dir, and a key for each host. What is there is kept, but for hosts.conf,
// which lets in every host that has a .pub file. addresses is NAME[:PORT] as the hosts reach the server, or for a cluster several with commas between.
func InitServer(dir, addresses string, hosts []string) (p InitResult, err error) {
	var names, urls []string
	listen := ""
	for address := range strings.SplitSeq(addresses, ",") {
		name, port, err := net.SplitHostPort(address)
		if err != nil {
			name, port = address, "4222"
		}
		url := "tls://" + net.JoinHostPort(name, port)
		if _, err := checkURLs(team.Server{URL: url, Creds: "to come"}); err != nil || strings.Contains(address, "/") || !isPort(port) {
			return p, fault.Refuse("the server's address must be NAME or NAME:PORT").WithHint("write it as the hosts reach it, such as relay.example.com")
		}
		if names, urls = append(names, name), append(urls, url); !loopback(name) {
			name = "0.0.0.0"
		}
		listen = cmp.Or(listen, net.JoinHostPort(name, port))
	}
	p = InitResult{URL: strings.Join(urls, ","), Creds: []string{}}
	for _, host := range hosts {
		if err := team.CheckName("host", host); err != nil {
			return p, err
		}
	}
	if dir, err = filepath.Abs(dir); err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	f := folder(dir)
	if p.Config = f.path("server.conf"); err == nil && !files.Exists(f.path("server.pem")) {
		err = f.certify(names)
	}
	if err == nil {
		err = f.certifies(names)
	}
	if err == nil && !files.Exists(p.Config) {
		err = f.write("server.conf", fmt.Sprintf(serverConfig, listen, f.path("server.pem"), f.path("server.key"), f.path("data")))
	}
	for _, host := range hosts {
		if host = strings.ToLower(host); err == nil && !files.Exists(f.path(host+".pub")) {
			p.Creds, err = append(p.Creds, f.path(host+".creds")), f.enrol(host)
		}
	}
	if err == nil {
		p.Hosts, err = f.admit()
	}
	if err != nil && fault.Of(err).Exit == fault.Internal {
		err = fault.Refuse("cannot prepare the server: %w", err).WithHint("give a folder that you can write to")
	}
	return p, err
}

func isPort(s string) bool {
	n, err := strconv.ParseUint(s, 10, 16)
	return err == nil && n > 0
}

type folder string

func (f folder) path(name string) string       { return filepath.Join(string(f), name) }
func (f folder) write(name, text string) error { return files.Write(f.path(name), []byte(text), 0o600) }

// certify makes a certificate that signs itself. Hosts trust it because it comes with their credentials.
func (f folder) certify(names []string) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	now := time.Now()
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "handoff relay"}, NotBefore: now.AddDate(0, 0, -1), NotAfter: now.AddDate(10, 0, 0),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback}}
	for _, name := range names {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, keyErr := x509.MarshalPKCS8PrivateKey(key)
	if err = cmp.Or(err, keyErr); err == nil {
		err = f.write("server.key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))
	}
	if err != nil {
		return err
	}
	return f.write("server.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
}

// certifies refuses names that the folder's certificate was not made for, since no host could join by them.
func (f folder) certifies(names []string) error {
	text, err := files.ReadText(f.path("server.pem"))
	if err != nil {
		return err
	}
	block, _ := pem.Decode([]byte(text))
	certificate, err := x509.ParseCertificate(cmp.Or(block, &pem.Block{}).Bytes)
	for i := 0; i < len(names) && err == nil; i++ {
		err = certificate.VerifyHostname(names[i])
	}
	if err != nil {
		return fault.Refuse("%s does not fit: %w", f.path("server.pem"), err).WithHint("give the address that it was made for, or a new folder for a new server")
	}
	return nil
}

// enrol makes a host's key. The server needs only its public half.
func (f folder) enrol(host string) error {
	key, err := nkeys.CreateUser()
	if err != nil {
		return err
	}
	seed, seedErr := key.Seed()
	public, publicErr := key.PublicKey()
	certificate, err := files.ReadText(f.path("server.pem"))
	if err = cmp.Or(err, seedErr, publicErr); err == nil {
		err = f.write(host+".creds", fmt.Sprintf("# A secret: whoever has this file can write as this host.\nhost: %s\n%s\n%s", host, seed, certificate))
	}
	if err != nil {
		return err
	}
	return f.write(host+".pub", public+"\n")
}

// admit lets in every host that has a key.
func (f folder) admit() (hosts []string, err error) {
	entries, err := os.ReadDir(string(f))
	if err != nil {
		return nil, err
	}
	hosts, users := []string{}, ""
	for _, entry := range entries {
		host, ok := strings.CutSuffix(entry.Name(), ".pub")
		if !ok {
			continue
		}
		public, err := files.ReadText(f.path(entry.Name()))
		if public = strings.TrimSpace(public); err != nil || !isHost(host) || !nkeys.IsValidPublicUserKey(public) {
			return nil, fault.Refuse("%s is not a host's public key", f.path(entry.Name())).WithHint("remove it, and name the host again")
		}
		hosts = append(hosts, host)
		users += fmt.Sprintf("  { nkey: %s, permissions: { # %s\n    subscribe: [%q]\n    publish: [\n      \"%s\"\n    ] } }\n",
			public, host, inbox(host)+".>", strings.Join(permissions(host), "\"\n      \""))
	}
	if users == "" {
		key, err := nkeys.CreateUser()
		if err != nil {
			return nil, err
		}
		public, _ := key.PublicKey()
		users = "  { nkey: " + public + " } # Nobody has this key. With no user at all, the server would let everybody in.\n"
	}
	return hosts, f.write("hosts.conf", "# Written by `handoff relay init`, which replaces it.\nauthorization { users: [\n"+users+"] }\n")
}

// permissions lists where a host may publish: under its own name, and to read its own queue and the buckets.
func permissions(host string) []string {
	consumer := streamName + "." + host
	list := []string{subject("*", host), "$KV." + agentsBucket + "." + host, "$KV." + haltsBucket + "." + host + ".*", "$JS.API.INFO",
		"$JS.API.CONSUMER.CREATE." + consumer + "." + subject(host, "*"), "$JS.API.CONSUMER.INFO." + consumer, "$JS.API.CONSUMER.MSG.NEXT." + consumer,
		"$JS.ACK." + consumer + ".>", "$JS.ACK.*.*." + consumer + ".>", "$JS.FC.>", "$JS.API.STREAM.INFO." + streamName, "$JS.API.STREAM.CREATE." + streamName}
	for _, bucket := range []string{"KV_" + agentsBucket, "KV_" + haltsBucket} {
		list = append(list, "$JS.API.STREAM.INFO."+bucket, "$JS.API.STREAM.CREATE."+bucket, "$JS.API.CONSUMER.CREATE."+bucket+".>",
			"$JS.API.CONSUMER.INFO."+bucket+".*", "$JS.API.CONSUMER.DELETE."+bucket+".*")
	}
	return list
}
