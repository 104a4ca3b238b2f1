# Suchlike on AWS Lambda, for the SAM command line. docs/deployment.md has the steps.
# Each function URL is public, and its function checks a bearer token before anything else.
AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Suchlike as functions, on a bucket, a PostgreSQL database and a Qdrant server

Parameters:
  Token: { Type: String, NoEcho: true, MinLength: 32, Description: What users send }
  ServiceToken: { Type: String, NoEcho: true, MinLength: 32, Description: What the gateway sends }
  DatabaseUrl: { Type: String, NoEcho: true, AllowedPattern: 'postgresql\+psycopg://.+' }
  QdrantUrl: { Type: String, AllowedPattern: "https://.+" }
  QdrantApiKey: { Type: String, NoEcho: true, MinLength: 1 }
  Extractions: { Type: Number, Default: 16, MinValue: 1, Description: Files at a time in each step }

Globals:
  Function:
    Timeout: 900
    MemorySize: 3008 # The most that a new account may ask for.
    EphemeralStorage: { Size: 10240 }
    Environment:
      Variables:
        SUCHLIKE_BLOB_URL: !Sub s3://${Blobs}
        SUCHLIKE_SERVICE_TOKEN: !Ref ServiceToken
        SUCHLIKE_PART_SECONDS: "240"
        SUCHLIKE_LOG_FORMAT: json
        SUCHLIKE_LOG_LEVEL: info

Resources:
  Api:
    Type: AWS::Serverless::Function
    Metadata: { DockerContext: .., Dockerfile: infra/Dockerfile, DockerBuildArgs: { GROUP: gateway } }
    Properties:
      PackageType: Image
      ImageConfig:
        Command: [python, -m, awslambdaric, suchlike_gateway.functions.api]
      Role: !GetAtt Role.Arn
      MemorySize: 1769 # One whole core.
      FunctionUrlConfig: { AuthType: NONE }
      Environment:
        Variables:
          SUCHLIKE_TOKEN: !Ref Token
          SUCHLIKE_DATABASE_URL: !Ref DatabaseUrl
          SUCHLIKE_WORKERS: !Ref Extractions
          SUCHLIKE_SERVICE_URLS: !Sub "image=${ImageUrl.FunctionUrl},audio=${AudioUrl.FunctionUrl},video=${VideoUrl.FunctionUrl},model3d=${Model3dUrl.FunctionUrl}"

  Ingest:
    Type: AWS::Serverless::Function
    Metadata: { DockerContext: .., Dockerfile: infra/Dockerfile, DockerBuildArgs: { GROUP: gateway } }
    Properties:
      PackageType: Image
      ImageConfig:
        Command: [python, -m, awslambdaric, suchlike_gateway.functions.ingest]
      Role: !GetAtt Role.Arn
      MemorySize: 1769 # One whole core.
      EventInvokeConfig: { MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60 }
      Events:
        EachMinute: { Type: Schedule, Properties: { Schedule: rate(1 minute) } }
      Environment:
        Variables:
          SUCHLIKE_TOKEN: !Ref Token
          SUCHLIKE_DATABASE_URL: !Ref DatabaseUrl
          SUCHLIKE_WORKERS: !Ref Extractions
          SUCHLIKE_SERVICE_URLS: !Sub "image=${ImageUrl.FunctionUrl},audio=${AudioUrl.FunctionUrl},video=${VideoUrl.FunctionUrl},model3d=${Model3dUrl.FunctionUrl}"

  Image:
    Type: AWS::Serverless::Function
    Metadata: { DockerContext: .., Dockerfile: infra/Dockerfile, DockerBuildArgs: { GROUP: image } }
    Properties:
      PackageType: Image
      ImageConfig:
        Command: [python, -m, awslambdaric, suchlike.transports.function.handler]
      Role: !GetAtt Role.Arn
      FunctionUrlConfig: { AuthType: NONE }
      Environment:
        Variables:
          SUCHLIKE_SERVICES: image
          SUCHLIKE_QDRANT_URL: !Ref QdrantUrl
          SUCHLIKE_QDRANT_API_KEY: !Ref QdrantApiKey

  Audio:
    Type: AWS::Serverless::Function
    Metadata: { DockerContext: .., Dockerfile: infra/Dockerfile, DockerBuildArgs: { GROUP: audio } }
    Properties:
      PackageType: Image
      ImageConfig:
        Command: [python, -m, awslambdaric, suchlike.transports.function.handler]
      Role: !GetAtt Role.Arn
      FunctionUrlConfig: { AuthType: NONE }
      Environment:
        Variables:
          SUCHLIKE_SERVICES: audio
          SUCHLIKE_QDRANT_URL: !Ref QdrantUrl
          SUCHLIKE_QDRANT_API_KEY: !Ref QdrantApiKey

  Video:
    Type: AWS::Serverless::Function
    Metadata: { DockerContext: .., Dockerfile: infra/Dockerfile, DockerBuildArgs: { GROUP: video } }
    Properties:
      PackageType: Image
      ImageConfig:
        Command: [python, -m, awslambdaric, suchlike.transports.function.handler]
      Role: !GetAtt Role.Arn
      FunctionUrlConfig: { AuthType: NONE }
      Environment:
        Variables:
          SUCHLIKE_SERVICES: video
          SUCHLIKE_QDRANT_URL: !Ref QdrantUrl
          SUCHLIKE_QDRANT_API_KEY: !Ref QdrantApiKey

  Model3d:
    Type: AWS::Serverless::Function
    Metadata: { DockerContext: .., Dockerfile: infra/Dockerfile, DockerBuildArgs: { GROUP: model3d } }
    Properties:
      PackageType: Image
      ImageConfig:
        Command: [python, -m, awslambdaric, suchlike.transports.function.handler]
      Role: !GetAtt Role.Arn
      FunctionUrlConfig: { AuthType: NONE }
      Environment:
        Variables:
          SUCHLIKE_SERVICES: model3d
          SUCHLIKE_QDRANT_URL: !Ref QdrantUrl
          SUCHLIKE_QDRANT_API_KEY: !Ref QdrantApiKey

  Blobs:
    Type: AWS::S3::Bucket
    DeletionPolicy: Retain # It holds the uploaded originals.
    UpdateReplacePolicy: Retain
    Properties:
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
      LifecycleConfiguration:
        Rules:
          - Status: Enabled
            AbortIncompleteMultipartUpload: { DaysAfterInitiation: 1 }

  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - { Effect: Allow, Action: "sts:AssumeRole", Principal: { Service: lambda.amazonaws.com } }
      ManagedPolicyArns:
        - !Sub arn:${AWS::Partition}:iam::aws:policy/service-role/AWSLambdaBasicExecutionRole
      Policies:
        - PolicyName: blobs
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - { Effect: Allow, Action: "s3:ListBucket", Resource: !GetAtt Blobs.Arn }
              - Effect: Allow
                Action: ["s3:GetObject", "s3:PutObject", "s3:DeleteObject", "s3:AbortMultipartUpload"]
                Resource: !Sub ${Blobs.Arn}/*

Outputs:
  Url: { Value: !GetAtt ApiUrl.FunctionUrl }
  Bucket: { Value: !Ref Blobs }
