// Example prints the nodes on the path between two others:
//
//	go run ./api/client/example node00000 node00035
//
// Like heddle's commands, it reads HEDDLE_SERVER, HEDDLE_CA_FILE and HEDDLE_TOKEN_FILE.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/heddle-sm/heddle/api/client"
	heddlev1 "github.com/heddle-sm/heddle/api/heddle/v1"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: example SOURCE DESTINATION")
	}
	if err := trace(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func trace(source, destination string) (err error) {
	config := client.Config{Address: os.Getenv("HEDDLE_SERVER"), CAFile: os.Getenv("HEDDLE_CA_FILE")}
	if file := os.Getenv("HEDDLE_TOKEN_FILE"); file != "" {
		config.Token, err = client.ReadToken(file)
		if err != nil {
			return err
		}
	}
	conn, err := client.Dial(config)
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	path, err := heddlev1.NewTraceServiceClient(conn).Trace(ctx, &heddlev1.TraceRequest{Source: source, Destination: destination})
	if err != nil {
		return err
	}
	if !path.GetReachable() {
		return errors.New(path.GetReason())
	}
	for _, hop := range path.GetRecords() {
		fmt.Println(hop.GetNodeName())
	}
	return nil
}
