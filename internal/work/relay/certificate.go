package relay

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
)

// writeCertificate makes a self-signed certificate for loopback and these names. Hosts trust it because it comes with their credentials.
func (d serverDir) writeCertificate(names []string, now time.Time) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "handoff relay"},
		NotBefore:   now.AddDate(0, 0, -1),
		NotAfter:    now.AddDate(10, 0, 0),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		DNSNames:    []string{"localhost"},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback},
	}
	for _, name := range names {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	if err := d.writePEM("server.key", "PRIVATE KEY", private); err != nil {
		return err
	}
	return d.writePEM("server.pem", "CERTIFICATE", certificate)
}

func (d serverDir) writePEM(name, kind string, data []byte) error {
	return d.write(name, string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: data})))
}

// checkCertificate refuses names that the folder's certificate was not made for, since no host could join by them.
func (d serverDir) checkCertificate(names []string) error {
	text, err := files.ReadText(d.path("server.pem"))
	if err != nil {
		return err
	}
	if err := verifyNames(text, names); err != nil {
		return fault.Refuse("%s does not fit: %w", d.path("server.pem"), err).
			WithHint("give the address that it was made for, or a new folder for a new server")
	}
	return nil
}

func verifyNames(pemText string, names []string) error {
	var der []byte // It stays empty, and so fails to parse, if the text is no PEM.
	if block, _ := pem.Decode([]byte(pemText)); block != nil {
		der = block.Bytes
	}
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := certificate.VerifyHostname(name); err != nil {
			return err
		}
	}
	return nil
}
