// Example prints the switches between two nodes:
//
//	go run ./api/client/example node00000 node00035
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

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

func trace(source, destination string) error {
	conn, err := client.Dial(client.Config{Address: os.Getenv("HEDDLE_SERVER"), Token: os.Getenv("HEDDLE_TOKEN")})
	if err != nil {
		return err
	}
	defer conn.Close()
	path, err := heddlev1.NewTraceServiceClient(conn).Trace(context.Background(), &heddlev1.TraceRequest{Source: source, Destination: destination})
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
