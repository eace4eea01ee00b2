package main

import (
	"io"
	"net"
	"net/http"
	"regexp"
	"strconv"
)

// metrics is the address of those of a controller with one policy.
type metrics string

func startWatched(argv []string) (subject, metrics) {
	free := must(net.Listen("tcp", "127.0.0.1:0"))
	check(free.Close())
	return start(append(argv, "--listen", free.Addr().String())), metrics(free.Addr().String())
}

// planning is how many passes it has planned, and in how much time.
type planning struct{ passes, seconds float64 }

func (m metrics) planning() planning {
	reply := must(http.Get("http://" + string(m) + "/metrics"))
	defer reply.Body.Close()
	text := must(io.ReadAll(reply.Body))
	value := func(part string) float64 {
		return must(strconv.ParseFloat(string(regexp.MustCompile(`neap_script_time_seconds_` + part + `\S* (\S+)`).FindSubmatch(text)[1]), 64))
	}
	return planning{value("count"), value("sum")}
}

// meanSince is in milliseconds.
func (p planning) meanSince(before planning) float64 {
	return (p.seconds - before.seconds) * 1000 / (p.passes - before.passes)
}
