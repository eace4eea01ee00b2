package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"sync/atomic"

	"golang.org/x/net/websocket"
)

const controllers, partitionsPerTopic = 3, 1000

// message is written in Kafka's flexible encoding.
type message struct{ bytes.Buffer }

// put takes numbers of a fixed size, strings, and raw bytes.
func (m *message) put(values ...any) {
	for _, value := range values {
		if text, ok := value.(string); ok {
			m.put(count(len(text)), []byte(text))
		} else {
			check(binary.Write(m, binary.BigEndian, value))
		}
	}
}

func count(n int) []byte { return binary.AppendUvarint(nil, uint64(n+1)) }

const null, noTags, noError, noThrottle = int8(0), int8(0), int16(0), int32(0)

// brokers plays a Kafka cluster on loopback. The policy's own shell script is run against it, for each probe.
type brokers struct {
	size     int
	metadata atomic.Pointer[[]byte]
	ports    [2]string // of a controller that follows, and of any other node
}

// load puts partitions on the brokers in turn. In the one numbered `short`, the third replica is out of sync.
func (b *brokers) load(topics, short int) {
	var m message
	m.put(noThrottle, count(0), "id", int32(0), count(topics))
	for topic := range topics {
		m.put(noError, fmt.Sprint("t", topic), [16]byte{}, int8(0), count(partitionsPerTopic))
		for index := range partitionsPerTopic {
			number, replicas := topic*partitionsPerTopic+index, []int32{}
			for place := range 3 {
				replicas = append(replicas, int32(controllers+(number+place)%b.size))
			}
			isr := replicas
			if number == short {
				isr = isr[:2]
			}
			m.put(noError, int32(index), replicas[0], int32(1), count(3), replicas, count(len(isr)), isr, count(0), noTags)
		}
		m.put(int32(0), noTags)
	}
	b.metadata.Store(new(m.Bytes()))
}

func (b *brokers) quorum(m *message, leads bool) {
	const notLeader = int16(6)
	m.put(noError, null, count(1), "__cluster_metadata", count(1), int32(0))
	m.put(map[bool]int16{false: notLeader}[leads], null, int32(0), int32(1), int64(1))
	for _, ids := range [][2]int{{0, controllers}, {controllers, controllers + b.size}} {
		m.put(count(ids[1] - ids[0]))
		for id := ids[0]; id < ids[1]; id++ {
			m.put(int32(id), [16]byte{1, byte(id)}, int64(1), int64(1), int64(1), noTags)
		}
	}
	m.put(noTags, noTags, count(0))
}

// settings answers for topics, with the one setting that the policy asks them for.
func settings(m *message, request *bytes.Reader) {
	length := func() int { return max(int(must(binary.ReadUvarint(request)))-1, 0) }
	text := func() string { return string(must(io.ReadAll(io.LimitReader(request, int64(length()))))) }
	resources := length()
	m.put(noThrottle, count(resources))
	for range resources {
		m.put(noError, null, must(request.ReadByte()), text(), count(1))
		m.put("min.insync.replicas", "2", int8(0), int8(1), int8(0), count(0), int8(0), null, noTags, noTags)
		for range length() {
			text()
		}
		must(request.ReadByte())
	}
}

func (b *brokers) reply(request []byte, leads bool) []byte {
	const header = 15 // with the client's id, "neap"
	var m message
	m.put(request[4:8], noTags)
	switch key := binary.BigEndian.Uint16(request); key {
	case 3: // Metadata
		m.put(*b.metadata.Load())
	case 32: // DescribeConfigs
		settings(&m, bytes.NewReader(request[header:]))
	case 43: // ElectLeaders
		m.put(noThrottle, noError, count(0))
	case 45, 46: // AlterPartitionReassignments and ListPartitionReassignments
		m.put(noThrottle, noError, null, count(0))
	case 55: // DescribeQuorum
		b.quorum(&m, leads)
	default:
		log.Fatalf("the policy has sent a request with the key %d, which is not played", key)
	}
	m.put(noTags)
	return append(binary.BigEndian.AppendUint32(nil, uint32(m.Len())), m.Bytes()...)
}

func (b *brokers) talk(connection net.Conn, leads bool) {
	defer connection.Close()
	for size := uint32(0); binary.Read(connection, binary.BigEndian, &size) == nil; {
		_, _ = connection.Write(b.reply(must(io.ReadAll(io.LimitReader(connection, int64(size)))), leads))
	}
}

func newBrokers(size int) *brokers {
	b := &brokers{size: size}
	b.load(0, -1)
	for role := range b.ports {
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		b.ports[role] = fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
		go func() {
			for {
				go b.talk(must(listener.Accept()), role == 1)
			}
		}()
	}
	return b
}

// run is the kubelet's side of an exec.
func (b *brokers) run(channels *websocket.Conn) {
	const stdout, status = 1, 3
	request, port := channels.Request(), b.ports[1]
	argv := request.URL.Query()["command"]
	if len(argv) != 5 || argv[3] != "kafka-requests" {
		log.Fatalf("the policy has sent a command that is not played: %q", argv)
	}
	if strings.Contains(request.URL.Path, "-c-") && !strings.Contains(request.URL.Path, "-c-0/") {
		port = b.ports[0]
	}
	command, input := exec.Command("bash", "-c", argv[2], argv[3], port), []byte{}
	for !bytes.HasSuffix(input, []byte("\n")) {
		var frame []byte
		if websocket.Message.Receive(channels, &frame) != nil {
			return
		}
		input = append(input, frame[1:]...)
	}
	command.Stdin = bytes.NewReader(input)
	_ = websocket.Message.Send(channels, append([]byte{stdout}, must(command.Output())...))
	_ = websocket.Message.Send(channels, append([]byte{status}, `{"status":"Success"}`...))
}

func (b *brokers) exec() http.Handler {
	return websocket.Server{Handler: b.run, Handshake: func(config *websocket.Config, _ *http.Request) error {
		config.Protocol = []string{"v4.channel.k8s.io"}
		return nil
	}}
}
