// Serves and calls over mutual TLS. It reads its files once, at start, and leaves callees to the runtime.
//
// It speaks HTTP by hand, because net/http repeats requests and rewords the errors that tell a failed
// handshake from a lost connection.
package main

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"
)

const (
	timeout = 30 * time.Second
	pause   = 200 * time.Millisecond
)

func main() {
	startup := flag.Duration("startup", 0, "how long to wait between reading the files and serving")
	port := flag.String("port", "8443", "the port to serve on")
	rate := flag.Int("rate", 0, "calls to begin each second, whether or not the earlier ones have ended")
	flag.Parse()

	directory := os.Getenv("TLS_DIR")
	identity, err := tls.LoadX509KeyPair(directory+"/tls.crt", directory+"/tls.key")
	if err != nil {
		log.Fatal(err)
	}
	// Go would otherwise read the roots at the first handshake.
	if _, err := x509.SystemCertPool(); err != nil {
		log.Fatal(err)
	}
	callers, err := callersRoots()
	if err != nil {
		log.Fatal(err)
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	fmt.Println("started")

	time.AfterFunc(*startup, func() {
		for _, url := range flag.Args() {
			go keepCalling(url, identity, *rate)
		}
		log.Fatal(serve(identity, callers, *port))
	})
	<-stop
}

// callersRoots gives nil, which stands for the runtime's roots, in an app that is no member.
func callersRoots() (*x509.CertPool, error) {
	directory, isMember := os.LookupEnv("TRUST_DIR")
	if !isMember {
		return nil, nil
	}
	pem, err := os.ReadFile(directory + "/callers.crt")
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(pem)
	return roots, err
}

func serve(identity tls.Certificate, callers *x509.CertPool, port string) error {
	listener, err := net.Listen("tcp", ":"+port)
	if err != nil {
		return err
	}
	config := &tls.Config{
		Certificates: []tls.Certificate{identity},
		ClientAuth:   tls.RequireAndVerifyClientCert,
		ClientCAs:    callers,
	}
	for {
		connection, err := listener.Accept()
		if err != nil {
			return err
		}
		go func() {
			// A caller whose certificate is refused may see only a reset, so this side reports it too.
			if err := answer(tls.Server(connection, config)); err != nil && !isCut(err) {
				fmt.Println("failed", connection.RemoteAddr(), err)
			}
		}()
	}
}

func answer(connection *tls.Conn) error {
	defer connection.Close()
	if err := connection.SetDeadline(time.Now().Add(timeout)); err != nil {
		return err
	}
	if _, err := connection.Read(make([]byte, 4096)); err != nil {
		return err
	}
	caller := connection.ConnectionState().PeerCertificates[0].Subject
	_, err := fmt.Fprintf(connection, "HTTP/1.0 200 OK\r\n\r\n%s", caller)
	return err
}

func keepCalling(url string, identity tls.Certificate, rate int) {
	report := func() {
		began := time.Now()
		outcome, detail := call(strings.TrimPrefix(url, "https://"), identity)
		if outcome != "ok" {
			detail += fmt.Sprint(", after ", time.Since(began))
		}
		fmt.Println(outcome, url, detail)
	}
	if rate == 0 {
		for ; ; time.Sleep(pause) {
			report()
		}
	}
	// A ticker would drop the calls that a busy node makes late.
	for due := time.Now(); ; due = due.Add(time.Second / time.Duration(rate)) {
		time.Sleep(time.Until(due))
		go report()
	}
}

func call(address string, identity tls.Certificate) (outcome, detail string) {
	connection, err := net.DialTimeout("tcp", address, timeout)
	if err != nil {
		return "unreachable", err.Error()
	}
	host, _, _ := strings.Cut(address, ":")
	body, err := request(tls.Client(connection, &tls.Config{Certificates: []tls.Certificate{identity}, ServerName: host}))
	switch {
	case err == nil:
		return "ok", body
	case isCut(err):
		return "cut", err.Error()
	default:
		return "failed", err.Error()
	}
}

func request(connection *tls.Conn) (string, error) {
	defer connection.Close()
	if err := connection.SetDeadline(time.Now().Add(timeout)); err != nil {
		return "", err
	}
	if _, err := io.WriteString(connection, "GET / HTTP/1.0\r\n\r\n"); err != nil {
		return "", err
	}
	reply, err := io.ReadAll(connection)
	if err != nil {
		return "", err
	}
	_, body, _ := strings.Cut(string(reply), "\r\n\r\n")
	if body == "" {
		return "", io.ErrUnexpectedEOF
	}
	return body, nil
}

// isCut says whether the peer went away with no word from TLS. Every other error counts as a failed handshake.
func isCut(err error) bool {
	for _, cut := range []error{io.EOF, io.ErrUnexpectedEOF, syscall.ECONNRESET, syscall.EPIPE, os.ErrDeadlineExceeded} {
		if errors.Is(err, cut) {
			return true
		}
	}
	return false
}
