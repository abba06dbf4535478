package server

import (
	"context"
	"encoding/json"
	"io"
	"mime"
	"net/http"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
)

// The media types with which a REST client sends or asks for a file itself, and not its chunks in JSON.
const (
	fileType = "application/octet-stream"
	csvType  = "text/csv"
)

func isFile(header string) bool {
	mediaType, _, _ := mime.ParseMediaType(header)
	return mediaType == fileType || mediaType == csvType
}

func fileOptions(others printableJSON) []runtime.ServeMuxOption {
	return []runtime.ServeMuxOption{
		runtime.WithMarshalerOption(fileType, fileMarshaler{others}),
		runtime.WithMarshalerOption(csvType, fileMarshaler{others}),
		runtime.WithMiddlewares(followDownload),
		runtime.WithForwardResponseOption(noteChunk),
		runtime.WithStreamErrorHandler(abortDownload),
	}
}

// A fileMarshaler passes the bytes of files as they are, and all else as JSON.
type fileMarshaler struct{ printableJSON }

func (m fileMarshaler) ContentType(v any) string {
	if _, ok := v.(*pb.Chunk); ok {
		return fileType
	}
	return m.JSONPb.ContentType(v)
}

func (m fileMarshaler) Marshal(v any) ([]byte, error) {
	item, _ := v.(map[string]any)
	if chunk, ok := item["result"].(*pb.Chunk); ok {
		return chunk.GetData(), nil
	}
	text, err := m.printableJSON.Marshal(v)
	return append(text, '\n'), err
}

func (fileMarshaler) Delimiter() []byte { return nil }

func (m fileMarshaler) NewDecoder(r io.Reader) runtime.Decoder {
	return fileDecoder{runtime.DecoderWrapper{Decoder: json.NewDecoder(r)}, r}
}

// A fileDecoder keeps the Token method of JSON's, with which the gateway finds text after a request.
type fileDecoder struct {
	runtime.DecoderWrapper
	body io.Reader
}

func (d fileDecoder) Decode(v any) (err error) {
	var plan *[]byte
	switch piece := v.(type) {
	case *pb.CheckCablingRequest:
		plan = &piece.Plan
	case *pb.CreateCheckRequest:
		plan = &piece.Plan
	default:
		return d.DecoderWrapper.Decode(v)
	}
	*plan, err = io.ReadAll(io.LimitReader(d.body, chunkSize))
	if err == nil && len(*plan) == 0 {
		return io.EOF
	}
	return err
}

// downloadKey holds whether any of a file has been sent, if the client asked for one.
type downloadKey struct{}

func followDownload(next runtime.HandlerFunc) runtime.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request, inPath map[string]string) {
		if isFile(r.Header.Get("Accept")) || isFile(r.Header.Get("Content-Type")) {
			r = r.WithContext(context.WithValue(r.Context(), downloadKey{}, new(bool)))
		}
		next(w, r, inPath)
	}
}

func noteChunk(ctx context.Context, _ http.ResponseWriter, reply proto.Message) error {
	if begun, ok := ctx.Value(downloadKey{}).(*bool); ok {
		_, *begun = reply.(*pb.Chunk)
	}
	return nil
}

// abortDownload breaks the connection, or half a file could pass for a whole one.
func abortDownload(ctx context.Context, err error) *status.Status {
	if begun, ok := ctx.Value(downloadKey{}).(*bool); ok && *begun {
		panic(http.ErrAbortHandler)
	}
	return status.Convert(err)
}
