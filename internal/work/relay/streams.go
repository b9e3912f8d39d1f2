package relay

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"handoff/internal/platform/fault"
)

// prepare opens the stream and the buckets. The first host to come makes them.
func (c *conn) prepare(ctx context.Context) (err error) {
	replicas := 1
	if c.nc.ConnectedClusterName() != "" {
		replicas = 3
	}
	if c.stream, err = c.js.Stream(ctx, streamName); errors.Is(err, jetstream.ErrStreamNotFound) {
		c.stream, err = c.js.CreateStream(ctx, jetstream.StreamConfig{Name: streamName, Subjects: []string{subject("*", "*")},
			Retention: jetstream.WorkQueuePolicy, Discard: jetstream.DiscardNew, Storage: jetstream.FileStorage, Replicas: replicas})
	}
	if err != nil {
		return err
	}
	if c.agents, c.expiry, err = c.bucket(ctx, jetstream.KeyValueConfig{Bucket: agentsBucket, TTL: expiry, Replicas: replicas}); err != nil {
		return err
	}
	if c.halts, _, err = c.bucket(ctx, jetstream.KeyValueConfig{Bucket: haltsBucket, Replicas: replicas}); err != nil {
		return err
	}
	c.expiry = max(cmp.Or(c.expiry, expiry), time.Second)
	return cmp.Or(checkStream(c.stream.CachedInfo().Config), checkKeeps(c.stream.CachedInfo().Config))
}

func (c *conn) bucket(ctx context.Context, config jetstream.KeyValueConfig) (jetstream.KeyValue, time.Duration, error) {
	kv, err := c.js.KeyValue(ctx, config.Bucket)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		kv, err = c.js.CreateKeyValue(ctx, config)
	}
	if err != nil {
		return nil, 0, err
	}
	stream, err := c.js.Stream(ctx, "KV_"+config.Bucket)
	if err != nil {
		return nil, 0, err
	}
	return kv, stream.CachedInfo().Config.MaxAge, checkStream(stream.CachedInfo().Config)
}

// checkStream refuses a stream in which a subject does not prove who wrote.
func checkStream(s jetstream.StreamConfig) error {
	if s.SubjectTransform != nil || s.RePublish != nil || s.Mirror != nil || len(s.Sources) > 0 || s.AllowMsgSchedules {
		return fault.Refuse("the server's stream %s rewrites or copies messages, so senders cannot be proved", s.Name).WithHint("delete that stream; the next host to connect makes it anew")
	}
	return nil
}

// checkKeeps refuses a stream that would drop mail without a word.
func checkKeeps(s jetstream.StreamConfig) error {
	if s.MaxAge > 0 || s.Retention == jetstream.InterestPolicy || s.Discard == jetstream.DiscardOld && max(s.MaxMsgs, s.MaxBytes) > 0 || s.MaxMsgsPerSubject > 0 && !s.DiscardNewPerSubject {
		return fault.Refuse("the server's stream %s drops old messages, so mail could be lost", s.Name).WithHint("give it no age limit, and have it discard new messages when it is full")
	}
	return nil
}
