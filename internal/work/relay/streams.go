package relay

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"handoff/internal/platform/fault"
)

// openStreams opens the mail's stream and the two buckets. The first host to come makes them.
func (c *conn) openStreams(ctx context.Context) error {
	replicas := 1
	if c.nc.ConnectedClusterName() != "" {
		replicas = 3
	}
	stream, err := c.js.Stream(ctx, streamName)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		stream, err = c.js.CreateStream(ctx, jetstream.StreamConfig{
			Name:      streamName,
			Subjects:  []string{subject("*", "*")},
			Retention: jetstream.WorkQueuePolicy,
			Discard:   jetstream.DiscardNew,
			Storage:   jetstream.FileStorage,
			Replicas:  replicas,
		})
	}
	if err != nil {
		return err
	}
	agents, maxAge, err := c.openBucket(ctx, jetstream.KeyValueConfig{Bucket: agentsBucket, TTL: hostExpiry, Replicas: replicas})
	if err != nil {
		return err
	}
	halts, _, err := c.openBucket(ctx, jetstream.KeyValueConfig{Bucket: haltsBucket, Replicas: replicas})
	if err != nil {
		return err
	}
	c.stream, c.agents, c.halts = stream, agents, halts
	c.expiry = max(cmp.Or(maxAge, hostExpiry), time.Second)
	if err := checkProvesSenders(stream.CachedInfo().Config); err != nil {
		return err
	}
	return checkKeepsMail(stream.CachedInfo().Config)
}

// openBucket opens or makes a bucket, and returns how long its entries last.
func (c *conn) openBucket(ctx context.Context, config jetstream.KeyValueConfig) (jetstream.KeyValue, time.Duration, error) {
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
	return kv, stream.CachedInfo().Config.MaxAge, checkProvesSenders(stream.CachedInfo().Config)
}

// checkProvesSenders refuses a stream in which a subject does not prove who wrote.
func checkProvesSenders(s jetstream.StreamConfig) error {
	if s.SubjectTransform != nil || s.RePublish != nil || s.Mirror != nil || len(s.Sources) > 0 || s.AllowMsgSchedules {
		return fault.Refuse("the server's stream %s rewrites or copies messages, so senders cannot be proved", s.Name).
			WithHint("delete that stream; the next host to connect makes it anew")
	}
	return nil
}

// checkKeepsMail refuses a stream that would drop mail without a word.
func checkKeepsMail(s jetstream.StreamConfig) error {
	dropsByAge := s.MaxAge > 0
	dropsWithoutReader := s.Retention == jetstream.InterestPolicy
	dropsWhenFull := s.Discard == jetstream.DiscardOld && max(s.MaxMsgs, s.MaxBytes) > 0
	dropsPerSubject := s.MaxMsgsPerSubject > 0 && !s.DiscardNewPerSubject
	if dropsByAge || dropsWithoutReader || dropsWhenFull || dropsPerSubject {
		return fault.Refuse("the server's stream %s drops old messages, so mail could be lost", s.Name).
			WithHint("give it no age limit, and have it discard new messages when it is full")
	}
	return nil
}
