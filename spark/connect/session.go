// Package connect is a client of Spark Connect, the gRPC service by which programs drive Apache Spark.
//
// A [Session] has its own settings and temporary views on the server. Each query or command
// is an operation, whose responses stream back: progress, rows as Arrow, and last the
// executed plan with the metrics of that operation alone. A session is lost when the server
// stops answering, restarts or expires it, and must then be replaced.
package connect

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	"github.com/minisql/minisql/spark/connect/protocol"
)

const service = "/spark.connect.SparkConnectService/"

const (
	// patience is how long a server may take over a trivial request. It allows for a pause to collect garbage.
	patience = 15 * time.Second
	// farewell is how long a request may take when nobody needs its answer.
	farewell = 2 * time.Second
)

// Session is one session on a server. It is safe for concurrent use.
type Session struct {
	address    Address
	connection *grpc.ClientConn
	id         string
	// serverID changes if the server forgets the session, which it would otherwise remake without its settings.
	serverID string
	lost     atomic.Bool
}

// Open starts a session with the given Spark settings.
func Open(ctx context.Context, address Address, settings map[string]string) (*Session, error) {
	transport := insecure.NewCredentials()
	if address.usesTLS() {
		transport = credentials.NewTLS(nil)
	}
	connection, err := grpc.NewClient("passthrough:///"+address.target(), grpc.WithTransportCredentials(transport),
		grpc.WithUserAgent(address.agent), grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)))
	if err != nil {
		return nil, err
	}
	s := &Session{address: address, connection: connection, id: uuid.NewString()}
	if s.serverID, err = s.configure(ctx, settings); err != nil {
		return nil, errors.Join(s.explain(ctx, err), connection.Close())
	}
	return s, nil
}

// configure returns the server's own name for the session.
func (s *Session) configure(ctx context.Context, settings map[string]string) (string, error) {
	set := new(protocol.ConfigRequest_Set)
	for key, value := range settings {
		set.Settings = append(set.Settings, &protocol.Setting{Key: key, Value: value})
	}
	request := &protocol.ConfigRequest{Session: s.id, User: s.user(), Client: s.address.agent, Operation: &protocol.ConfigRequest_Operation{Set: set}}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var response protocol.ConfigResponse
	err := s.connection.Invoke(s.withHeaders(ctx), service+"Config", request, &response)
	return response.ServerSession, err
}

func (s *Session) user() *protocol.User { return &protocol.User{Id: s.address.user} }

func (s *Session) withHeaders(ctx context.Context) context.Context {
	headers := metadata.New(s.address.headers)
	if s.address.token != "" {
		headers.Set("authorization", fmt.Sprint("Bearer ", s.address.token))
	}
	return metadata.NewOutgoingContext(ctx, headers)
}

// tell sends a request that stops or frees something. If that fails, the server does so itself when the session expires.
func (s *Session) tell(method string, request proto.Message) {
	if s.IsLost() {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), farewell)
	defer cancel()
	_ = s.connection.Invoke(s.withHeaders(ctx), service+method, request, new(protocol.Ignored))
}

// IsLost reports whether the session is of no more use.
func (s *Session) IsLost() bool { return s.lost.Load() }

// Close ends the session, which frees all that the cluster holds for it.
func (s *Session) Close() error {
	s.tell("ReleaseSession", &protocol.ReleaseRequest{Session: s.id, User: s.user()})
	s.lost.Store(true)
	return s.connection.Close()
}
